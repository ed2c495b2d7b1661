/* Which download each file was when it was last read, so that it need not be read again. */
#pragma once

#include "builder/base/digest.h"

#include <sys/stat.h>

typedef struct GsStatCache GsStatCache;

/* Only a cache: a missing or damaged file counts as empty. */
GsStatCache *gs_stat_cache_load(const char *repository_folder);
/* Adds to `stamp` what changes with any change to the file, or to anything in the folder. */
void gs_stat_cache_stamp(GsDigest *stamp, const char *path, const struct stat *status);
/* The download's id, or why it was skipped. NULL for a new stamp. */
const char *gs_stat_cache_find(const GsStatCache *stat_cache, const char *stamp);
void gs_stat_cache_add(GsStatCache *stat_cache, const char *stamp, const char *id);
/* Writes nothing unless something was added. */
GS_MUST_CHECK bool gs_stat_cache_save(const GsStatCache *stat_cache, GError **error);
void gs_stat_cache_free(GsStatCache *stat_cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsStatCache, gs_stat_cache_free)
