/* Checks public/ against the records: every digest and signature, and that the stacks install. */
#pragma once

#include "repo/core/repository.h"

/* Strings: each problem found, naming its file. NULL only if the check itself cannot be made. */
GS_MUST_CHECK GPtrArray *gs_verify(GsRepository *repository, GError **error);
