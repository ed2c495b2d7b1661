/* Brings an origin that was restored from a backup together with a copy that knew more. */
#pragma once

#include "repo/publish/reissue.h"

/*
 * Learns from the copy's signed manifest which numbers were used, and publishes the channels again
 * above them. `location` is a URL, a folder, a bundle or an rclone remote. Returns the channels'
 * GsPublishResult, which are none if the copy can follow the origin as it is.
 */
GS_MUST_CHECK GPtrArray *gs_rejoin(GsRepository *repository, const char *location,
				   bool deletes_names, GError **error);
