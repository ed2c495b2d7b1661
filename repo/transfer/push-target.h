/* Looks at a remote before `push` writes to it. */
#pragma once

#include "repo/core/repository.h"

/* Tells whether the path lies in one of the folders for packages and indexes. */
bool gs_push_target_owns(const char *path);
/*
 * Refuses a remote that holds somebody else's files under our names, or a state that the
 * repository does not continue. `present` is the set of its paths. Returns the remote's manifest,
 * which is empty if it has none.
 */
GS_MUST_CHECK GsManifest *gs_push_target_check(const GsRepository *repository, const char *remote,
					       GHashTable *present, GError **error);
