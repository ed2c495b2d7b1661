/* Chooses the downloads of a channel's next snapshot when new ones arrive, and publishes it. */
#pragma once

#include "repo/publish/publish-result.h"

typedef struct {
	GsChannel channel;
	/* Downloads whose listings are in the store. It may be empty. */
	const GPtrArray *ids;
	/* Their groups are published even if they lack parts. */
	bool allow_incomplete;
	/*
	 * For `sync`, what each is for (see builder/plan/synced.h). They then take the place of
	 * what it brought before. It is NULL for `build`.
	 */
	const GPtrArray *synced;
	/* Unless NULL, this has the last word on the channel's snapshot before the commit. */
	GS_MUST_CHECK bool (*confirm)(const GsSnapshot *snapshot, void *context, GError **error);
	void *context;
} GsAddition;

/*
 * Adds downloads to what the channel holds, and publishes. Testing first takes in stable's changes.
 * On failure nothing but the store has changed.
 */
GS_MUST_CHECK GsPublishResult *gs_add_downloads(GsRepository *repository,
						const GsAddition *addition, GError **error);
/* Returns the snapshot that gs_add_downloads() would plan, which has no builds yet. */
GS_MUST_CHECK GsSnapshot *gs_addition_next_snapshot(GsRepository *repository,
						    const GsAddition *addition, GError **error);
