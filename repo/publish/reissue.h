/* Publishes what the channels offer once more, under new snapshot numbers. */
#pragma once

#include "repo/publish/publish-result.h"

/*
 * Stages each channel's current snapshot again, and returns their GsPublishResult. A channel keeps
 * its builds, unless one is superseded: then it is planned again, and that one gets a new release.
 */
GS_MUST_CHECK GPtrArray *gs_reissue_prepare(GsRepository *repository, const char *action,
					    GError **error);
/*
 * Gives every channel a new snapshot in that way, deletes the snapshots whose numbers are in the
 * set `deleted`, and commits. Unless `deletes_names`, it fails if one of those has a name.
 */
GS_MUST_CHECK GPtrArray *gs_reissue(GsRepository *repository, const char *action,
				    GHashTable *deleted, bool deletes_names, GError **error);
