/* Moving a channel without new downloads, and letting go of the past. Each commits its change. */
#pragma once

#include "repo/core/repository-private.h"

/* `names` are groups or packages, each with an optional "=VERSION". Ends with NULL. */
GsOutcome *gs_history_remove(GsRepository *repository, GsChannel channel, char **names,
			     GError **error);
GsOutcome *gs_history_restore(GsRepository *repository, GsChannel channel, char **names,
			      GError **error);

/* Publishes an earlier snapshot's packages anew; NULL means one step back. */
GsOutcome *gs_history_rollback(GsRepository *repository, GsChannel channel, const char *target,
			       GError **error);
GsOutcome *gs_history_promote(GsRepository *repository, GError **error);

/* Snapshot 0 deletes the name. */
bool gs_history_name(GsRepository *repository, const char *name, unsigned snapshot, GError **error);

typedef struct {
	unsigned snapshots;
	unsigned spared_snapshots;
	unsigned builds;
	uint64_t bytes;
} GsPruned;

/* Drops the unnamed snapshots but the latest `keep`, then whatever no snapshot uses. */
bool gs_history_prune(GsRepository *repository, unsigned keep, GsPruned *pruned, GError **error);
