/* Files that appear whole or not at all, and the folders around them. */
#pragma once

#include "builder/base/stream.h"

/* Unfinished files have names that start like this, so that a later run can sweep them away. */
#define GS_TEMPORARY_PREFIX ".partial-"

/* Written under a temporary name beside its final one; freed before the commit, it vanishes. */
typedef struct GsNewFile GsNewFile;

/* Creates missing parent folders. The mode ignores the umask: a web server must read public/. */
GS_MUST_CHECK GsNewFile *gs_new_file_open(const char *path, mode_t mode, GError **error);
GS_MUST_CHECK bool gs_new_file_write_at(GsNewFile *file, uint64_t offset, const void *data,
					size_t len, GError **error);
/* Cuts the file to `size`, then makes it durable under its final name. */
GS_MUST_CHECK bool gs_new_file_commit(GsNewFile *file, uint64_t size, GError **error);
void gs_new_file_free(GsNewFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsNewFile, gs_new_file_free)

/* A GsNewFile of mode 0644 as a stream. */
GS_MUST_CHECK GsSink *gs_sink_new_atomic_file(const char *path, GError **error);
GS_MUST_CHECK bool gs_file_write(const char *path, const void *data, size_t len, GError **error);

/* With its parents; the ones it creates get mode 0755 whatever the umask. */
GS_MUST_CHECK bool gs_folder_create(const char *path, GError **error);
/* Makes the folder's entries durable. */
GS_MUST_CHECK bool gs_folder_sync(const char *path, GError **error);
/* Sorted names. A folder that does not exist is empty. */
GS_MUST_CHECK GPtrArray *gs_folder_list(const char *path, GError **error);
/* A file or a whole tree, without following links. A missing path is fine. */
GS_MUST_CHECK bool gs_path_remove(const char *path, GError **error);
