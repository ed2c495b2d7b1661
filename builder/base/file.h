/* This module writes files atomically and durably, and creates, lists and removes folders. */
#pragma once

#include "builder/base/stream.h"

/* The names of unfinished files start with this, so that a later run can remove them. */
#define GS_TEMPORARY_PREFIX ".partial-"

/*
 * Lets the group write a file that all may read. Everything here is created that way, and the umask
 * decides: the program sets it to 022, or to 002 in a repository that a group shares.
 */
mode_t gs_mode_for_group(mode_t mode);

/* Writes all of the data to an open file. `path` is what a message calls it. */
GS_MUST_CHECK bool gs_write_at(int fd, const char *path, uint64_t offset, const void *data,
			       size_t len, GError **error);

/*
 * A new file is written under a temporary name in its final folder. Freeing it before the commit
 * deletes it.
 */
typedef struct GsNewFile GsNewFile;

/* Creates missing parent folders. */
GS_MUST_CHECK GsNewFile *gs_new_file_open(const char *path, mode_t mode, GError **error);
GS_MUST_CHECK bool gs_new_file_write_at(GsNewFile *file, uint64_t offset, const void *data,
					size_t len, GError **error);
/* Truncates the file to `size`, then makes it durable under its final name. */
GS_MUST_CHECK bool gs_new_file_commit(GsNewFile *file, uint64_t size, GError **error);
void gs_new_file_free(GsNewFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsNewFile, gs_new_file_free)

/* Returns a sink that writes a GsNewFile of mode 0644, and commits it when finished. */
GS_MUST_CHECK GsSink *gs_sink_new_atomic_file(const char *path, GError **error);
/* Creates or replaces a file atomically, with mode 0644. */
GS_MUST_CHECK bool gs_file_write(const char *path, const void *data, size_t len, GError **error);

/* Returns a file's content. A larger one than `limit` is an error. */
GS_MUST_CHECK GBytes *gs_file_read(const char *path, size_t limit, GError **error);

/* Creates the folder and its parents. */
GS_MUST_CHECK bool gs_folder_create(const char *path, GError **error);
/* Makes the folder's entries durable. */
GS_MUST_CHECK bool gs_folder_sync(const char *path, GError **error);
/* Returns the names in the folder, sorted. A folder that does not exist counts as empty. */
GS_MUST_CHECK GPtrArray *gs_folder_list(const char *path, GError **error);
/* Removes a file or a whole tree, without following links. A missing path is not an error. */
GS_MUST_CHECK bool gs_path_remove(const char *path, GError **error);
