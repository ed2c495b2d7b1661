/* Turns a choice of downloads into a checked, signed snapshot, and commits it to public/. */
#pragma once

#include "repo/publish/publish-result.h"

/*
 * Stages `next` as its channel's new snapshot, unless its builds turn out to be the current ones.
 * Takes ownership of `next`. With `original` it gets that snapshot's builds, but for the
 * repository's own packages; with NULL its downloads are planned.
 */
GS_MUST_CHECK GsPublishResult *gs_publish_prepare(GsRepository *repository, GsSnapshot *next,
						  const GsSnapshot *original, GError **error);
/* Stages a snapshot's record. In a dry run it does nothing. */
GS_MUST_CHECK bool gs_publish_save(GsRepository *repository, const GsSnapshot *snapshot,
				   GError **error);
/* Signs the manifest and makes all that was prepared public. In a dry run it does nothing. */
GS_MUST_CHECK bool gs_publish_commit(GsRepository *repository, GError **error);
/* Prepares one snapshot and commits it. */
GS_MUST_CHECK GsPublishResult *gs_publish(GsRepository *repository, GsSnapshot *next,
					  const GsSnapshot *original, GError **error);

/* Tells whether `next` has the inputs and base of `current`, and no file is lost. */
bool gs_publish_is_up_to_date(GsRepository *repository, const GsSpecs *specs,
			      const GsSnapshot *current, const GsSnapshot *next);
