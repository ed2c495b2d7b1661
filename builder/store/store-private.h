/* The store's fields and steps that its files share. Nothing outside this folder uses them. */
#pragma once

#include "builder/store/pack-writer.h"
#include "builder/store/store.h"

struct GsStore {
	char *folder;
	char *packs_folder;
	char *listings_folder;
	/* Where the copies go, or NULL if none are kept. */
	char *listing_copies_folder;
	char *text_copies_folder;
	/* The SHA-256 of each content that gs_store_read_text() gave since they were copied. */
	GHashTable *texts_read;
	/* The lock guards that set, the lazy loading, the piece cache and the start of a pack. */
	GMutex lock;
	/* The kept packs (GsPack) are oldest first. This is NULL until a content is asked for. */
	GPtrArray *packs;
	GPtrArray *pending_packs;
	uint64_t last_pack_number;
	/* For each codec, a table leads from a SHA-256 to the GsBlob in the oldest pack with it. */
	GHashTable *blobs[GS_CODEC_COUNT];
	GHashTable *pending_blobs[GS_CODEC_COUNT];

	/* A staging store has only pending packs, and uses the rest of this one. Else it is itself.
	 */
	GsStore *root;
	const int *is_interrupted;
	GsBatchPool *batch_pools[GS_CODEC_COUNT];
	unsigned begun_packs;

	/* The last piece is cached, because parsers make many small reads near each other. */
	const GsBlob *cached_blob;
	size_t cached_index;
	GBytes *cached_piece;
};

/* Reads the index of every pack, unless that is done. */
GS_MUST_CHECK bool gs_store_load_packs(GsStore *store, GError **error);
/* Pending packs are discarded. */
void gs_store_unload_packs(GsStore *store);
char *gs_store_listing_path(const GsStore *store, const char *id);

/* Returns NULL if the store keeps no copies. */
char *gs_store_listing_copy_path(const GsStore *store, const char *id);
/* Returns the path of every pack, oldest first. */
GS_MUST_CHECK GPtrArray *gs_store_pack_paths(const GsStore *store, GError **error);
/* Adds a blob's content to a pack, compressing it afresh. */
GS_MUST_CHECK bool gs_store_recompress(GsStore *store, const GsBlob *blob, GsPackWriter *writer,
				       GError **error);

/* Starts the next pack. */
GS_MUST_CHECK GsPackWriter *gs_store_begin_pack(GsStore *store, const GsImportOptions *options,
						GError **error);
/* Finishes the pack and makes its contents readable. It stays pending until gs_store_keep(). */
GS_MUST_CHECK bool gs_store_end_pack(GsStore *store, GsPackWriter *writer, GError **error);

/*
 * Returns a store in which another thread can import, and read that and the kept contents of
 * `store`. An import fails soon after *is_interrupted is set atomically.
 */
GsStore *gs_store_stage(GsStore *store, const int *is_interrupted);
/* Makes what was imported into `staging` pending in `store`. It can then only be freed. */
GS_MUST_CHECK bool gs_store_adopt(GsStore *store, const GsStore *staging, GError **error);
/* Enters each blob into a table by SHA-256, unless that has its content. */
void gs_pack_enter_blobs(const GsPack *pack, GHashTable *table);
