/* Frees disk space by deleting old snapshots, and the packages and downloads that none uses. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	unsigned dropped_snapshots;
	unsigned kept_snapshots;
	unsigned dropped_builds;
	uint64_t freed_bytes;
} GsPruneResult;

/* Keeps the latest `keep` snapshots, the named ones and each channel's current one. Commits. */
GS_MUST_CHECK bool gs_prune(GsRepository *repository, unsigned keep, GsPruneResult *result,
			    GError **error);
/* Stages the deletion of these snapshots and the builds that only they use. Downloads stay. */
GS_MUST_CHECK bool gs_prune_snapshots(GsRepository *repository, GHashTable *numbers,
				      GError **error);
