/* From a choice of downloads to a checked, signed snapshot, and from there to public/. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	GsChannel channel;
	bool changed;
	/* What the channel now shows. */
	unsigned snapshot;
	/* Strings: "NAME VERSION-RELEASE" of each group that came or went. */
	GPtrArray *added;
	GPtrArray *removed;
	/* Strings, oldest first: the channel's stacks ("8.0") and drivers ("367.27"). */
	GPtrArray *stacks;
	GPtrArray *drivers;
	/* Of the signing key. */
	char *fingerprint;
} GsPublishResult;

void gs_publish_result_free(GsPublishResult *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPublishResult, gs_publish_result_free)

/*
 * Adds downloads (strings: ids whose listings the store has kept; may be empty) to what the channel
 * holds, and publishes. On failure nothing but the store has changed.
 */
GS_MUST_CHECK GsPublishResult *gs_repository_add(GsRepository *repository, const GPtrArray *ids,
						 GsChannel channel, GError **error);

/* What the channel shows; *snapshot is NULL if it was never published. */
GS_MUST_CHECK bool gs_publish_current(GsRepository *repository, GsChannel channel,
				      GsSnapshot **snapshot, GError **error);

/*
 * Prepares the next snapshot of the draft's channel, unless nothing would differ. Takes the draft.
 * With `original` it shows that snapshot's very packages; otherwise the draft is planned.
 */
GS_MUST_CHECK GsPublishResult *gs_publish_snapshot(GsRepository *repository, GsSnapshot *next,
						   const GsSnapshot *original, GError **error);

/* Signs the manifest and makes all that was prepared public. A dry run does nothing. */
GS_MUST_CHECK bool gs_publish_commit(GsRepository *repository, GError **error);

/* Made at each publish, from no download: gpu-doctor, the release and the catalog. */
bool gs_build_is_own(const GsBuild *build);
/* Adds to the draft the downloads that stable has gained since `testing` was published. */
GS_MUST_CHECK bool gs_publish_catch_up(GsRepository *repository, GsSnapshot *next,
				       const GsSnapshot *testing, GError **error);
