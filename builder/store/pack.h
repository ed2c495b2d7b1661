/*
 * This module reads packs and formats their index. A pack is a file of compressed pieces, followed
 * by this index in text:
 *
 *   SHA256 MD5 OFFSET PACKED_CRC32 SIZE:PACKED_SIZE:CRC32...   for each content; a word per piece
 *   gpu-stack pack 1 CODEC INDEX_OFFSET                        padded with blanks to 64 bytes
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
} GsPack;

GsPack *gs_pack_new(const char *path, GsCodec codec);
/* Reads a pack's index. The pieces stay on disk. */
GS_MUST_CHECK GsPack *gs_pack_load(const char *path, GError **error);
/* Returns the text that follows the pieces, which end at `offset`. */
GString *gs_pack_index(const GsPack *pack, uint64_t offset);
void gs_pack_free(GsPack *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPack, gs_pack_free)

/* Returns an empty blob for the pack, without adding it to the pack's blobs. */
GsBlob *gs_blob_new(const GsPack *pack);
void gs_blob_free(GsBlob *blob);
/* Reports that the pack does not hold what its index says; returns false. */
bool gs_pack_fail_damaged(const char *path, GError **error);
/* Decompresses and checks one piece. */
GS_MUST_CHECK GBytes *gs_blob_read_piece(const GsBlob *blob, size_t index, GError **error);
