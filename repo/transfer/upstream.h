/* An upstream is where a replica gets its files: a server, a folder or a bundle. */
#pragma once

#include "repo/transfer/succession.h"

typedef struct GsUpstream GsUpstream;
struct GsUpstream {
	/* Returns a small file of public/, unverified. It has at most `limit` bytes. */
	GS_MUST_CHECK GBytes *(*read)(GsUpstream *self, const char *name, uint64_t limit,
				      GError **error);
	/*
	 * Leaves each GsPublicFile in the incoming folder, checked and named by its SHA-256. In a
	 * dry run it writes nothing, and checks what it can without the network.
	 */
	GS_MUST_CHECK bool (*receive)(GsUpstream *self, const GPtrArray *files, GError **error);
	void (*free)(GsUpstream *self);
	bool is_bundle;
};

/* Tells whether `location` is a URL, a folder or a file. */
bool gs_upstream_is_named_by(const char *location);
/* The arguments must outlive the upstream. `patience` is that of gs_fetcher_new(). */
GsUpstream *gs_upstream_new(const char *location, unsigned patience, const char *incoming,
			    const GsRepositoryOptions *options);
void gs_upstream_free(GsUpstream *upstream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsUpstream, gs_upstream_free)

/* Adds the lineage that the manifest of `published` lists, if it lists one. */
GS_MUST_CHECK bool gs_upstream_read_lineage(GsUpstream *upstream, GsPublished *published,
					    GError **error);
/* Sets *date to that of the manifest's latest snapshot. */
GS_MUST_CHECK bool gs_upstream_read_date(GsUpstream *upstream, const GsManifest *manifest,
					 int64_t *date, GError **error);

/* These are the two kinds that gs_upstream_new() chooses from. */
GsUpstream *gs_upstream_new_url(const char *location, unsigned patience, const char *incoming,
				const GsRepositoryOptions *options);
GsUpstream *gs_upstream_new_bundle(const char *path, const char *incoming,
				   const GsRepositoryOptions *options);
