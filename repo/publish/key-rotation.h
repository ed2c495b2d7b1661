/* Changing keys in two steps, so that clients have the new one before it signs alone. */
#pragma once

#include "repo/core/repository-private.h"

/*
 * Adds the secret key in the file at `path`, or a generated one if that is NULL. Each republishes
 * the channels and returns a GsOutcome for each.
 */
GPtrArray *gs_rotation_start(GsRepository *repository, const char *path, GError **error);
GPtrArray *gs_rotation_finish(GsRepository *repository, GError **error);
