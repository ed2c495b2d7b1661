/*
 * Replaces the signing key in two steps, so that clients have the new key before it signs alone.
 * Each step publishes every channel again, commits, and returns a GsPublishResult for each.
 */
#pragma once

#include "repo/publish/publish-result.h"

/*
 * Adds the secret key in the file at `path`, or a generated one if `path` is NULL. It takes over at
 * once if nothing was published yet, or if the old key has expired.
 */
GS_MUST_CHECK GPtrArray *gs_rotation_start(GsRepository *repository, const char *path,
					   GError **error);
/*
 * Makes the key in those files the one that signs kernel modules. With NULL for both, it generates
 * one unless there is one. Refuses to replace the key of modules that a channel offers.
 */
GS_MUST_CHECK GPtrArray *gs_rotation_set_module_key(GsRepository *repository, const char *secret,
						    const char *certificate, GError **error);
/* Deletes the old secret key, and writes every package again with the new key's signature. */
GS_MUST_CHECK GPtrArray *gs_rotation_finish(GsRepository *repository, GError **error);
