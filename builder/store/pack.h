/*
 * This module reads packs and formats their index. A pack is a file of compressed pieces, followed
 * by this index in text:
 *
 *   SHA256 MD5 OFFSET PACKED_CRC32 SIZE:PACKED_SIZE:CRC32...   for each content; a word per piece
 *   gpu-stack pack 1 CODEC INDEX_OFFSET CHECKSUM               padded with blanks to 64 bytes
 *
 * CHECKSUM is the start of the SHA-256 of the index up to there. Repositories of format 1 lack it.
 */
#pragma once

#include "builder/base/digest.h"
#include "builder/store/codec.h"

/* A blob is one file's content in a pack. */
typedef struct {
	char sha256[GS_SHA256_SIZE];
	char md5[GS_MD5_SIZE];
	uint64_t size;
	GsCodec codec;
	/* Its pieces lie end to end in this pack, from this offset on. */
	const char *pack_path;
	uint64_t offset;
	/* This CRC covers the bytes in the pack, so that damage is caught without decompressing. */
	uint32_t packed_crc32;
	/* The pieces (GsPiece) are in the content's order. */
	GArray *pieces;
} GsBlob;

typedef struct {
	char *path;
	GsCodec codec;
	/* The pack owns its blobs (GsBlob). */
	GPtrArray *blobs;
	/* Set when the pack is read. */
	bool has_checksum;
} GsPack;

GsPack *gs_pack_new(const char *path, GsCodec codec);
/* Reads a pack's index. The pieces stay on disk. */
GS_MUST_CHECK GsPack *gs_pack_load(const char *path, GError **error);
/*
 * Returns the blobs of every line that can be read, even if the index fails its checksum. None may
 * be trusted before gs_blob_check_content().
 */
GS_MUST_CHECK GsPack *gs_pack_salvage(const char *path, GError **error);
/* Gives a pack of format 1 its checksum, by writing over the blanks in its last line. */
GS_MUST_CHECK bool gs_pack_upgrade(const GsPack *pack, GError **error);
/* Returns the text that follows the pieces, which end at `offset`. */
GString *gs_pack_index(const GsPack *pack, uint64_t offset);
void gs_pack_free(GsPack *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPack, gs_pack_free)

/* Returns an empty blob for the pack, without adding it to the pack's blobs. */
GsBlob *gs_blob_new(const GsPack *pack);
void gs_blob_free(GsBlob *blob);
/* Returns how many bytes the blob takes in its pack. */
uint64_t gs_blob_extent(const GsBlob *blob);
/* Checks those bytes against their CRC, and passes them on to `sink` unless it is NULL. */
GS_MUST_CHECK bool gs_blob_copy(const GsBlob *blob, GsSink *sink, GError **error);
/* Decompresses the blob, and checks it against its digests. */
GS_MUST_CHECK bool gs_blob_check_content(const GsBlob *blob, GError **error);
/* Decompresses and checks one piece. */
GS_MUST_CHECK GBytes *gs_blob_read_piece(const GsBlob *blob, size_t index, GError **error);
