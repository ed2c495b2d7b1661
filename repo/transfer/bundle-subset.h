/*
 * A subset is one channel's current snapshot, perhaps with only some of its stacks, made into a
 * repository of its own for a bundle. It has new signed indexes, top files and a manifest.
 */
#pragma once

#include "repo/core/repository.h"
#include "repo/index/fragments.h"

typedef struct {
	/* A temporary folder, which is removed with the subset. */
	char *scratch;
	/* The files that differ from the repository's are staged here, and never committed. */
	GsTransaction *transaction;
	GsManifest *manifest;
	GBytes *signed_manifest;
	GsIndexFragments *fragments;
} GsSubset;

/*
 * `stacks` ends with NULL, or is NULL to keep them all. Every driver stays, since each host chooses
 * its own. The repository's snapshot is narrowed in memory, so do not commit it afterwards.
 */
GS_MUST_CHECK GsSubset *gs_subset_new(GsRepository *repository, GsChannel channel, char **stacks,
				      GError **error);
void gs_subset_free(GsSubset *subset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSubset, gs_subset_free)
