/*
 * File contents by SHA-256, cut into pieces that were each compressed on their own, and the
 * listings of the downloads they came from. Any number of threads may read; imports take turns with
 * them.
 */
#pragma once

#include "builder/store/listing.h"
#include "builder/store/pack.h"

typedef struct GsStore GsStore;

/* The folder is created at the first import. The caller keeps other writers away. */
GsStore *gs_store_open(const char *folder);
void gs_store_free(GsStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsStore, gs_store_free)

typedef struct {
	GsCodec codec;
	/* Compressing threads. The stored bytes do not depend on it. */
	unsigned jobs;
	GsProgress *progress;
} GsImportOptions;

/* Reads a download into the store. Its contents are pending, and go when the store is freed. */
GS_MUST_CHECK GsListing *gs_store_import(GsStore *store, const char *path,
					 const GsNestingPatterns *patterns,
					 const GsImportOptions *options, GError **error);
/* Makes a listing, and all that is pending, last. */
GS_MUST_CHECK bool gs_store_keep(GsStore *store, const GsListing *listing, GError **error);
/* Undoes the latest import. */
void gs_store_discard(GsStore *store);

bool gs_store_has_listing(const GsStore *store, const char *id);
/* A text that changes when the listing is written again. */
char *gs_store_listing_stamp(const GsStore *store, const char *id);
GS_MUST_CHECK GsListing *gs_store_load_listing(const GsStore *store, const char *id,
					       GError **error);

/* Stores in the options' codec each content (strings: SHA-256) that is only in the other. */
GS_MUST_CHECK bool gs_store_transcode(GsStore *store, const GPtrArray *contents,
				      const GsImportOptions *options, GError **error);

/*
 * Deletes every listing but those in `kept_ids` (strings), every pack that none of those uses, and
 * unfinished files. Adds their size to *freed.
 */
GS_MUST_CHECK bool gs_store_prune(GsStore *store, const GPtrArray *kept_ids, bool dry_run,
				  uint64_t *freed, GError **error);

/* Up to `len` bytes of a content, fewer at its end. Only the pieces touched are decompressed. */
GS_MUST_CHECK GBytes *gs_store_read(GsStore *store, const char *sha256, uint64_t offset, size_t len,
				    GError **error);

GS_MUST_CHECK const GsBlob *gs_store_find(GsStore *store, const char *sha256, GsCodec codec,
					  GError **error);
