/*
 * A subset is one channel's current snapshot, perhaps with only some of its stacks or one
 * architecture, made into a repository of its own for a bundle. It has new signed indexes, top
 * files and a manifest.
 */
#pragma once

#include "builder/base/temporary-folder.h"
#include "repo/core/repository.h"
#include "repo/index/fragments.h"

/* What a subset keeps. Every driver of its architectures stays, since each host chooses its own. */
typedef struct {
	GsChannel channel;
	/* The list ends with NULL. NULL keeps all stacks. */
	char **stacks;
	/* NULL keeps all architectures. */
	const GsArchitecture *architecture;
} GsSubsetChoice;

typedef struct {
	GsTemporaryFolder *scratch;
	/* The files that differ from the repository's are staged here, and never committed. */
	GsTransaction *transaction;
	GsManifest *manifest;
	GBytes *signed_manifest;
	GsIndexFragments *fragments;
} GsSubset;

/* The repository's snapshot is narrowed in memory, so do not commit it afterwards. */
GS_MUST_CHECK GsSubset *gs_subset_new(GsRepository *repository, const GsSubsetChoice *choice,
				      GError **error);
void gs_subset_free(GsSubset *subset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSubset, gs_subset_free)
