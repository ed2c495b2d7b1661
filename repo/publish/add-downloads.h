/* Chooses the downloads of a channel's next snapshot when new ones arrive, and publishes it. */
#pragma once

#include "repo/publish/publish-result.h"

/*
 * Adds downloads to what the channel holds, and publishes. `ids` names downloads whose listings are
 * in the store, and may be empty. With `allow_incomplete`, their groups are published even if they
 * lack parts. Testing first takes in stable's changes. On failure nothing but the store has
 * changed.
 */
GS_MUST_CHECK GsPublishResult *gs_add_downloads(GsRepository *repository, const GPtrArray *ids,
						GsChannel channel, bool allow_incomplete,
						GError **error);
