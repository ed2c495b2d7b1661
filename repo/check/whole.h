/*
 * Finds the published groups that lack parts, and that the administrator did not insist on. The
 * planner lets no such group in, but one may be older than that rule, or than a fuller version.
 */
#pragma once

#include "repo/core/repository.h"

/* Appends a string for each to `problems`. It finds none on a replica, which has no downloads. */
GS_MUST_CHECK bool gs_whole_verify(GsRepository *repository, unsigned snapshot, GPtrArray *problems,
				   GError **error);

/* Fails if testing has such a group, and stable does not have it yet. */
GS_MUST_CHECK bool gs_whole_check_promotion(GsRepository *repository, const GsSnapshot *testing,
					    GError **error);
