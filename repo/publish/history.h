/* Moving a channel without new downloads, and letting go of the past. Each commits its change. */
#pragma once

#include "repo/publish/publish.h"

/* `names` are groups or packages, each with an optional "=VERSION". Ends with NULL. */
GS_MUST_CHECK GsPublishResult *gs_history_remove(GsRepository *repository, GsChannel channel,
						 char **names, GError **error);
GS_MUST_CHECK GsPublishResult *gs_history_restore(GsRepository *repository, GsChannel channel,
						  char **names, GError **error);

/* Publishes an earlier snapshot's packages anew; NULL means one step back. */
GS_MUST_CHECK GsPublishResult *gs_history_rollback(GsRepository *repository, GsChannel channel,
						   const char *target, GError **error);
GS_MUST_CHECK GsPublishResult *gs_history_promote(GsRepository *repository, GError **error);

/* Snapshot 0 deletes the name. */
GS_MUST_CHECK bool gs_history_name(GsRepository *repository, const char *name, unsigned snapshot,
				   GError **error);

typedef struct {
	unsigned snapshots;
	unsigned spared_snapshots;
	unsigned builds;
	uint64_t bytes;
} GsPruned;

/* Drops the unnamed snapshots but the latest `keep`, then whatever no snapshot uses. */
GS_MUST_CHECK bool gs_history_prune(GsRepository *repository, unsigned keep, GsPruned *pruned,
				    GError **error);
