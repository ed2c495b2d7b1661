/* Takes a repository's date back from the future. */
#pragma once

#include "repo/publish/reissue.h"

/*
 * Deletes the snapshots and keys that are dated in the future, and publishes the channels again
 * under the present date. Returns their GsPublishResult, which are none if nothing was wrong.
 * It fails rather than delete a snapshot's name or a key without leave.
 */
GS_MUST_CHECK GPtrArray *gs_redate(GsRepository *repository, bool deletes_names, bool deletes_keys,
				   GError **error);
