/* Checks the signatures in public/, and puts each channel through the gate again. */
#pragma once

#include "repo/core/repository.h"

/* Appends a message for each problem, which names its file. Fails only if it cannot check. */
GS_MUST_CHECK bool gs_verify(GsRepository *repository, GPtrArray *problems, GError **error);
/* Returns what public/manifest says, or NULL if it does not have the repository's signature. */
GS_MUST_CHECK GsManifest *gs_verify_served_manifest(GsRepository *repository);
