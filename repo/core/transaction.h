/*
 * One change to a repository's folder, which happens wholly or not at all. Files are prepared in a
 * staging tree; the commit writes a journal of renames and removals, which anyone can replay.
 * Paths are relative to the repository's folder.
 */
#pragma once

#include "builder/base/error.h"

typedef struct GsChange GsChange;

/* Whether a killed writer left a journal. */
bool gs_change_is_unfinished(const char *folder);
/* Replays such a journal, or throws away what was staged and never committed. */
bool gs_change_recover(const char *folder, GError **error);

GsChange *gs_change_new(const char *folder);
/* Without a commit, discards what was staged. */
void gs_change_free(GsChange *change);

const char *gs_change_folder(const GsChange *change);

/* Where to prepare `path`. Creates the folders above it. */
char *gs_change_stage(GsChange *change, const char *path, GError **error);
bool gs_change_stage_data(GsChange *change, const char *path, const void *data, size_t len,
			  mode_t mode, GError **error);
/* `source` is absolute. Does nothing if `path` is staged already. */
bool gs_change_stage_hard_link(GsChange *change, const char *path, const char *source,
			       GError **error);
bool gs_change_stage_symlink(GsChange *change, const char *path, const char *target,
			     GError **error);
bool gs_change_is_staged(const GsChange *change, const char *path);
/* The staged file if there is one, else the present one. Absolute. */
char *gs_change_locate(const GsChange *change, const char *path);

/* The steps of the commit, in order. A file or link replaces its predecessor atomically. */
void gs_change_install(GsChange *change, const char *path);
void gs_change_remove(GsChange *change, const char *path);
/* Stages and installs. */
bool gs_change_write(GsChange *change, const char *path, const void *data, size_t len, mode_t mode,
		     GError **error);

bool gs_change_commit(GsChange *change, GError **error);
