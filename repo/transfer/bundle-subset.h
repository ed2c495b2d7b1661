/* A repository of its own that holds part of one snapshot, for a bundle. */
#pragma once

#include "repo/core/repository-private.h"
#include "repo/index/index.h"

typedef struct {
	char *scratch;
	/* Holds the files that differ from the repository's. */
	GsChange *change;
	GsManifest *manifest;
	GBytes *signed_manifest;
	GsEntries *entries;
} GsExcerpt;

/* Every driver stays, since each host chooses its own. `stacks` may be NULL, for all. */
GsExcerpt *gs_excerpt_new(GsRepository *repository, GsChannel channel, char **stacks,
			  GError **error);
void gs_excerpt_free(GsExcerpt *excerpt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsExcerpt, gs_excerpt_free)
