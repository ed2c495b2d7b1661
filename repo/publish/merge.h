/*
 * Merges the two channels three ways, for `promote` and for a build to testing. Each channel keeps
 * the changes that it made since their base. See docs/history.md.
 */
#pragma once

#include "repo/core/repository.h"

/*
 * Returns the next snapshot of `channel`, with the merged downloads and withdrawals and no builds.
 * Testing must have been published. A conflict is an error, unless the options prefer a channel.
 *
 * If the merge is just what one channel offers, *original is set to that channel's snapshot, so
 * that nothing need be planned, and otherwise to NULL. `original` itself may be NULL.
 */
GS_MUST_CHECK GsSnapshot *gs_merge(GsRepository *repository, GsChannel channel, const char *action,
				   const GsSnapshot **original, GError **error);
