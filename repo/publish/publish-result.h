/* What a publish changed in one channel, for the command to print. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	GsChannel channel;
	/* False if the channel has the same builds as before, and so keeps its snapshot. */
	bool changed;
	/* The number of the channel's snapshot after the publish. */
	unsigned snapshot;
	/* The labels ("NAME VERSION-RELEASE") of the builds that came and went. */
	GPtrArray *added;
	GPtrArray *removed;
	/* The versions of the channel's stacks ("8.0") and drivers ("367.27"), oldest first. */
	GPtrArray *stacks;
	GPtrArray *drivers;
	/* The signing key's fingerprint. */
	char *fingerprint;
} GsPublishResult;

/* Compares the builds of two snapshots. `current` is NULL for a channel's first publish. */
GsPublishResult *gs_publish_result_new(const GsRepository *repository, const GsSnapshot *current,
				       const GsSnapshot *next);
void gs_publish_result_free(GsPublishResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPublishResult, gs_publish_result_free)
