/* A repository of its own that holds part of one snapshot, for a bundle. */
#pragma once

#include "repo/core/repository.h"
#include "repo/index/index.h"

typedef struct {
	char *scratch;
	/* Holds the files that differ from the repository's. */
	GsTransaction *transaction;
	GsManifest *manifest;
	GBytes *signed_manifest;
	GsIndexFragments *fragments;
} GsSubset;

/* Every driver stays, since each host chooses its own. `stacks` may be NULL, for all. */
GS_MUST_CHECK GsSubset *gs_subset_new(GsRepository *repository, GsChannel channel, char **stacks,
				      GError **error);
void gs_subset_free(GsSubset *subset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSubset, gs_subset_free)
