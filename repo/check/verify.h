/* Checks the signatures in public/, and puts each channel through the gate again. */
#pragma once

#include "repo/core/repository.h"

/*
 * Appends a message to `problems` for each damaged file, and to `faults` for what was published
 * wrong, which no repair mends. Fails only if it cannot check.
 */
GS_MUST_CHECK bool gs_verify(GsRepository *repository, GPtrArray *problems, GPtrArray *faults,
			     GError **error);
/*
 * Returns what the manifest at `path` says, or NULL if it does not have the repository's signature.
 * A `path` of NULL is public/manifest.
 */
GS_MUST_CHECK GsManifest *gs_verify_manifest(GsRepository *repository, const char *path);
