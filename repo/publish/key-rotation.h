/* Changing keys in two steps, so that clients have the new one before it signs alone. */
#pragma once

#include "repo/publish/publish.h"

/*
 * Adds the secret key in the file at `path`, or a generated one if that is NULL. Each republishes
 * the channels and returns a GsPublishResult for each.
 */
GS_MUST_CHECK GPtrArray *gs_rotation_start(GsRepository *repository, const char *path,
					   GError **error);
GS_MUST_CHECK GPtrArray *gs_rotation_finish(GsRepository *repository, GError **error);
