/*
 * The base of a merge is the last state that stable and testing had in common: the stable snapshot
 * that testing last took in, or testing itself once it was promoted. Each testing snapshot has a
 * copy of its base, which therefore outlives pruning and goes back with a rollback.
 */
#pragma once

#include "repo/core/repository.h"

/*
 * Returns a copy of the base that testing has when it is at `snapshot`. A snapshot of stable is its
 * own base. For one of format 1, which has none, it is worked out from stable's kept snapshots.
 */
GS_MUST_CHECK GsSnapshot *gs_merge_base(GsRepository *repository, const GsSnapshot *snapshot,
					GError **error);
/* Records the base of testing if it has none, while the snapshots that tell it are still there. */
GS_MUST_CHECK bool gs_merge_base_record(GsRepository *repository, GError **error);
