/* Which download each file was when it was last read, so that it need not be read again. */
#pragma once

#include "builder/base/digest.h"

#include <sys/stat.h>

typedef struct GsSeen GsSeen;

/* Only a cache: a missing or damaged file counts as empty. */
GsSeen *gs_seen_load(const char *repository_folder);
/* Adds to `stamp` what changes with any change to the file, or to anything in the folder. */
void gs_seen_stamp(GsDigest *stamp, const char *path, const struct stat *status);
/* The download's id, or why it was skipped. NULL for a new stamp. */
const char *gs_seen_find(const GsSeen *seen, const char *stamp);
void gs_seen_add(GsSeen *seen, const char *stamp, const char *id);
/* Writes nothing unless something was added. */
bool gs_seen_save(const GsSeen *seen, GError **error);
void gs_seen_free(GsSeen *seen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSeen, gs_seen_free)
