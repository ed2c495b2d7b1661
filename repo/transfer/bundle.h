/* A copy of public/, or of a part of it, as one tar file. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	const char *path;
	/* Leaves out the packages that a site at this snapshot has; 0 leaves none out. */
	unsigned since;
	/* With this, the bundle holds the present snapshot of one channel, signed anew. */
	bool is_subset;
	GsChannel channel;
	/* For an excerpt: the stacks to keep, ending with NULL. NULL keeps all. */
	char **stacks;
} GsBundleOptions;

typedef struct {
	unsigned packages;
	uint64_t size;
	char sha256[GS_SHA256_SIZE];
	/* What the distribution must supply, as text for people. The caller frees it. */
	char *needs;
} GsBundled;

GS_MUST_CHECK bool gs_bundle_write(GsRepository *repository, const GsBundleOptions *options,
				   GsBundled *bundled, GError **error);
