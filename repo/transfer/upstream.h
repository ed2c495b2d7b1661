/* An upstream is where a replica gets its files: a server, a folder or a bundle. */
#pragma once

#include "repo/core/manifest.h"
#include "repo/core/repository.h"

typedef struct GsUpstream GsUpstream;
struct GsUpstream {
	/* Returns the signed manifest, unverified. A bundle's can be read only once. */
	GS_MUST_CHECK GBytes *(*manifest)(GsUpstream *self, GError **error);
	/*
	 * Leaves each GsPublicFile in the incoming folder, checked and named by its SHA-256. In a
	 * dry run it writes nothing, and checks what it can without the network.
	 */
	GS_MUST_CHECK bool (*receive)(GsUpstream *self, const GPtrArray *files, GError **error);
	void (*free)(GsUpstream *self);
	bool is_bundle;
};

/* The arguments must outlive the upstream. `location` is a URL or a folder. */
GsUpstream *gs_upstream_new_url(const char *location, unsigned patience, const char *incoming,
				const GsRepositoryOptions *options);
GsUpstream *gs_upstream_new_bundle(const char *path, const char *incoming,
				   const GsRepositoryOptions *options);
