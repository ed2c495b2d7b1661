/*
 * The store keeps file contents by SHA-256, cut into pieces that were each compressed on their own,
 * and the listings of the downloads they came from. Any number of threads may read at once, but
 * nothing else may use the store during an import. readers.h imports several at once.
 */
#pragma once

#include "builder/store/listing.h"
#include "builder/store/pack.h"

typedef struct GsStore GsStore;

/* The folder is created at the first import. The caller keeps other writers away. */
GsStore *gs_store_open(const char *folder);
/*
 * Has the store keep in `folder` a copy of what planning needs and no package holds: each listing,
 * and each text that was read, such as a driver's .manifest.
 */
void gs_store_keep_copies_in(GsStore *store, const char *folder);
void gs_store_free(GsStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsStore, gs_store_free)

typedef struct {
	GsCodec codec;
	/* This is the number of compressing threads. The stored bytes do not depend on it. */
	unsigned jobs;
	GsProgress *progress;
} GsImportOptions;

/*
 * Reads a download into the store and returns its listing. The new contents are pending: they are
 * deleted when the store is freed, unless gs_store_keep() is called first.
 */
GS_MUST_CHECK GsListing *gs_store_import(GsStore *store, const char *path,
					 const GsNestingPatterns *patterns,
					 const GsImportOptions *options, GError **error);
/* Adds one content, which is pending in the same way, and writes its digest to `sha256`. */
GS_MUST_CHECK bool gs_store_add(GsStore *store, GsSource *content, uint64_t size,
				const GsImportOptions *options, char *sha256, GError **error);
/* Makes all pending contents permanent. */
GS_MUST_CHECK bool gs_store_keep(GsStore *store, GError **error);
/* Does that, and saves the listings (GsListing). Of two with one id, the later is saved. */
GS_MUST_CHECK bool gs_store_keep_listings(GsStore *store, const GPtrArray *listings,
					  GError **error);
/* Deletes the contents of the latest import, if they are still pending. */
void gs_store_discard(GsStore *store);

bool gs_store_has_listing(const GsStore *store, const char *id);
/* Returns a new string that changes whenever the listing is saved again. */
char *gs_store_listing_stamp(const GsStore *store, const char *id);
GS_MUST_CHECK GsListing *gs_store_load_listing(const GsStore *store, const char *id,
					       GError **error);
GS_MUST_CHECK GsListing *gs_store_load_listing_head(const GsStore *store, const char *id,
						    GError **error);

/* Recompresses those `contents` (SHA-256 strings) that the store lacks in the options' codec. */
GS_MUST_CHECK bool gs_store_transcode(GsStore *store, const GPtrArray *contents,
				      const GsImportOptions *options, GError **error);

/* Returns `len` bytes of a content, or fewer at its end. It decompresses only the pieces needed. */
GS_MUST_CHECK GBytes *gs_store_read(GsStore *store, const char *sha256, uint64_t offset, size_t len,
				    GError **error);

/* Returns a content from its start. The next gs_store_copy_texts() keeps a copy of it. */
GS_MUST_CHECK GBytes *gs_store_read_text(GsStore *store, const char *sha256, size_t len,
					 GError **error);
/* Tells whether gs_store_read_text() was asked for it, even in vain, since the last copying. */
bool gs_store_was_read(const GsStore *store, const char *sha256);
/* Saving a listing does this too. */
GS_MUST_CHECK bool gs_store_copy_texts(GsStore *store, GError **error);

/* Returns a content's blob in any codec, or NULL. */
const GsBlob *gs_store_find_any(GsStore *store, const char *sha256);
/* The same, but a lost content is an error. */
GS_MUST_CHECK const GsBlob *gs_store_require_any(GsStore *store, const char *sha256,
						 GError **error);
/* Returns a new array that borrows every GsBlob. */
GS_MUST_CHECK GPtrArray *gs_store_blobs(GsStore *store, GError **error);
/* Returns a content's blob, which the store owns. Fails if the store lacks it in this codec. */
GS_MUST_CHECK const GsBlob *gs_store_find(GsStore *store, const char *sha256, GsCodec codec,
					  GError **error);
