/* Copies public/ to wherever rclone reaches, in an order that never fails a client. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	unsigned files;
	unsigned deleted;
} GsPushed;

/* With `deletes`, ends by deleting the packages and indexes there that are no longer published. */
GS_MUST_CHECK bool gs_push(GsRepository *repository, const char *remote, bool deletes,
			   GsPushed *pushed, GError **error);
