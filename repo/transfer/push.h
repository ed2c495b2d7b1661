/* Copies public/ to an rclone remote, packages first, so that no index names a missing file. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	unsigned files;
	unsigned deleted;
} GsPushResult;

/*
 * With `deletes`, it ends by deleting the remote packages and indexes that are no longer published.
 * `result` must start as zeros.
 */
GS_MUST_CHECK bool gs_push(GsRepository *repository, const char *remote, bool deletes,
			   GsPushResult *result, GError **error);
