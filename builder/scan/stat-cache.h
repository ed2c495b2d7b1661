/*
 * The stat cache remembers which download each file was, so that an unchanged file need not be read
 * again. Its keys are stamps, which are digests of what stat() says of a file.
 */
#pragma once

#include "builder/base/digest.h"

#include <sys/stat.h>

typedef struct GsStatCache GsStatCache;

/* Loads the repository's stat cache. A missing or damaged one counts as empty. */
GsStatCache *gs_stat_cache_load(const char *repository_folder);
/*
 * Adds to `stamp` values that differ after any edit of the file, or of anything in the folder.
 * Returns the size of the file, or of all files in the folder.
 */
uint64_t gs_stat_cache_stamp(GsDigest *stamp, const char *path, const struct stat *status);
/* Returns the download's id, or the note of why it was skipped. Returns NULL for a new stamp. */
const char *gs_stat_cache_find(const GsStatCache *stat_cache, const char *stamp);
void gs_stat_cache_add(GsStatCache *stat_cache, const char *stamp, const char *id);
/* Writes nothing unless something was added. */
GS_MUST_CHECK bool gs_stat_cache_save(const GsStatCache *stat_cache, GError **error);
void gs_stat_cache_free(GsStatCache *stat_cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsStatCache, gs_stat_cache_free)
