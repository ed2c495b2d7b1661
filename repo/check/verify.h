/* Checks public/ against the records: every digest and signature, and that the stacks install. */
#pragma once

#include "repo/core/repository.h"

/* Returns a message for each problem, which names its file. Fails only if it cannot check. */
GS_MUST_CHECK GPtrArray *gs_verify(GsRepository *repository, GError **error);
