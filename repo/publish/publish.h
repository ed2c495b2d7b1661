/* From a choice of downloads to a checked, signed snapshot, and from there to public/. */
#pragma once

#include "repo/core/repository-private.h"

/* What the channel shows; *snapshot is NULL if it was never published. */
bool gs_publish_shown(GsRepository *repository, GsChannel channel, GsSnapshot **snapshot,
		      GError **error);

/*
 * Prepares the next snapshot of the draft's channel, unless nothing would differ. Takes the draft.
 * With `original` it shows that snapshot's very packages; otherwise the draft is planned.
 */
GsOutcome *gs_publish_draft(GsRepository *repository, GsSnapshot *draft, const GsSnapshot *original,
			    GError **error);

/* Signs the manifest and makes all that was prepared public. A dry run does nothing. */
bool gs_publish_commit(GsRepository *repository, GError **error);

/* Made at each publish, from no download: gpu-doctor, the release and the catalog. */
bool gs_build_is_upkeep(const GsBuild *build);
/* The sorted second words (strings) of the catalog lines that start with `word`. */
GPtrArray *gs_snapshot_offers(const GsSnapshot *snapshot, const char *word);
/* Adds to the draft the downloads that stable has gained since `testing` was published. */
bool gs_publish_catch_up(GsRepository *repository, GsSnapshot *draft, const GsSnapshot *testing,
			 GError **error);
