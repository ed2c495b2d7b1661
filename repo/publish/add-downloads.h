/* Chooses the downloads of a channel's next snapshot when new ones arrive, and publishes it. */
#pragma once

#include "repo/publish/publish-result.h"

/*
 * Adds downloads to what the channel holds, and publishes. `ids` names downloads whose listings are
 * in the store, and may be empty. On failure nothing but the store has changed.
 */
GS_MUST_CHECK GsPublishResult *gs_add_downloads(GsRepository *repository, const GPtrArray *ids,
						GsChannel channel, GError **error);

/* Adds stable's downloads to `next` if stable was published after `testing`, which may be NULL. */
GS_MUST_CHECK bool gs_add_stable_downloads(GsRepository *repository, GsSnapshot *next,
					   const GsSnapshot *testing, GError **error);
