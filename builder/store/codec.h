/*
 * This module compresses and decompresses pieces. A piece is a run of bytes that is compressed on
 * its own, so that pieces can be joined in any order into one valid gzip or xz stream.
 */
#pragma once

#include "builder/base/error.h"

typedef enum {
	GS_GZIP,
	GS_XZ,
	GS_CODEC_COUNT
} GsCodec;

/* Returns "gzip" or "xz". */
const char *gs_codec_name(GsCodec codec);
/* Sets *codec from its name. Returns false if the name is unknown. */
GS_MUST_CHECK bool gs_codec_parse(const char *name, GsCodec *codec);
/* Returns the size at which files are cut into pieces. Stored packs rely on it never changing. */
size_t gs_codec_piece_size(GsCodec codec);

typedef struct {
	uint32_t size;
	/* The compressed size leaves out the padding that follows an xz block. */
	uint32_t packed_size;
	uint32_t crc32;
} GsPiece;

/* Returns how many bytes the piece takes in a pack or a stream, padding included. */
uint32_t gs_piece_extent(const GsPiece *piece, GsCodec codec);

/* An encoder serves one thread at a time. */
typedef struct GsEncoder GsEncoder;

GsEncoder *gs_encoder_new(GsCodec codec);
/* Appends one piece to `out`. The same data always gives the same bytes. */
GsPiece gs_encoder_encode(GsEncoder *encoder, const void *data, size_t len, GByteArray *out);
void gs_encoder_free(GsEncoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsEncoder, gs_encoder_free)

/* Decompresses into `out`, which has room for piece->size bytes. Returns false if it is damaged. */
GS_MUST_CHECK bool gs_piece_decode(const GsPiece *piece, GsCodec codec, const void *packed,
				   void *out);

/* These return what goes before and after an array of GsPiece to make one gzip or xz stream. */
GBytes *gs_codec_header(GsCodec codec);
GBytes *gs_codec_trailer(GsCodec codec, const GArray *pieces);
