#include "builder/store/codec.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zlib.h>

enum {
	XZ_PRESET = 3,
	ISAL_LEVEL = 2,
	/* These pages of 64 KiB lie just below the program, where the sanitizers allow them too. */
	FIRST_FREE_PAGE = 0x55000000,
	FREE_PAGES = 1 << 22,
	ISAL_MEMORY = ISAL_DEF_LVL2_MEDIUM
};

struct GsEncoder {
	GsCodec codec;
	struct isal_zstream *deflate;
	uint8_t deflate_memory[ISAL_MEMORY];
};

static uint32_t bucket_of(uint32_t page)
{
	return crc32_iscsi((uint8_t *)&page, sizeof page, 0) % IGZIP_LVL2_HASH_SIZE;
}

/*
 * Returns a random page whose address ISA-L hashes to bucket 0. A CRC is linear, so a walk that
 * flips one bit at a time, as in a Gray code, needs only the bucket of each bit.
 */
static uint32_t find_page(void)
{
	uint32_t page = FIRST_FREE_PAGE + g_random_int_range(0, FREE_PAGES);
	uint32_t bucket = bucket_of(page), flipped[32];

	for (unsigned bit = 0; bit < G_N_ELEMENTS(flipped); bit++)
		flipped[bit] = bucket_of(1u << bit);
	for (unsigned step = 1; bucket != 0; step++) {
		page ^= 1u << __builtin_ctz(step);
		bucket ^= flipped[__builtin_ctz(step)];
	}
	return page;
}

/*
 * Allocates ISA-L's stream at an address that keeps the compressed bytes reproducible.
 *
 * This works around a bug in the x86-64 code of ISA-L 2.24.0 to 2.32.1, the newest release checked;
 * no release is known to fix it. At .write_first_byte in igzip/igzip_icf_body_h1_gr_bt.asm, the
 * register that should hold the input still holds the stream's address. So the input's third
 * position is entered in the hash table under the CRC of bits 16 to 47 of that address. The output
 * is valid, but a match is now and then found or missed depending on the address, and a package
 * must have the same bytes in every run.
 *
 * The remedy is to use only addresses that hash to bucket 0. It costs little and is harmless with a
 * library that lacks the bug, so it does not depend on the version in the headers, which need not
 * be the version that is loaded. test-codec says when the loaded library lacks the bug.
 *
 * ISA-L's Arm code lacks it. That code finds other matches, so its bytes are not those of x86-64.
 */
static struct isal_zstream *deflate_stream_new(void)
{
	const size_t size = sizeof(struct isal_zstream);

	for (int attempts_left = 8;;) {
		void *wanted = (void *)((uintptr_t)find_page() << 16);
		/* The address is only a hint, which the kernel ignores if it is taken. */
		void *stream = mmap(wanted, size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (stream == MAP_FAILED)
			g_error("out of memory");
		if (stream == wanted || --attempts_left == 0)
			return stream;
		munmap(stream, size);
	}
}

static size_t deflate_bound(size_t len)
{
	return len + len / 1024 + 1024;
}

/* Writes raw deflate blocks that end on a byte boundary. None is final, so more can follow. */
static size_t deflate_encode(GsEncoder *encoder, const uint8_t *data, size_t len, uint8_t *out)
{
	struct isal_zstream *stream = encoder->deflate;

	isal_deflate_stateless_init(stream);
	stream->level = ISAL_LEVEL;
	stream->level_buf = encoder->deflate_memory;
	stream->level_buf_size = sizeof encoder->deflate_memory;
	stream->flush = FULL_FLUSH;
	stream->end_of_stream = 0;
	stream->next_in = (uint8_t *)data;
	stream->avail_in = len;
	stream->next_out = out;
	stream->avail_out = deflate_bound(len);
	if (isal_deflate_stateless(stream) != COMP_OK)
		g_error("ISA-L could not compress %zu bytes", len);
	return stream->total_out;
}

GS_MUST_CHECK static bool deflate_decode(const GsPiece *piece, const uint8_t *packed, uint8_t *out)
{
	g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);

	isal_inflate_init(state);
	state->next_in = (uint8_t *)packed;
	state->avail_in = piece->packed_size;
	state->next_out = out;
	state->avail_out = piece->size;
	return isal_inflate(state) >= 0 && state->avail_out == 0;
}

static void gzip_header(GByteArray *out)
{
	/* The header has no name and no time, and says that the file was made on Unix. */
	static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };

	g_byte_array_append(out, header, sizeof header);
}

static void gzip_trailer(const GArray *pieces, GByteArray *out)
{
	static const uint8_t empty_final_block[] = { 3, 0 };
	uint32_t crc = 0;
	uint32_t size = 0;

	for (unsigned i = 0; i < pieces->len; i++) {
		const GsPiece *piece = &g_array_index(pieces, GsPiece, i);

		crc = crc32_combine(crc, piece->crc32, piece->size);
		size += piece->size;
	}
	uint32_t trailer[] = { GUINT32_TO_LE(crc), GUINT32_TO_LE(size) };

	g_byte_array_append(out, empty_final_block, sizeof empty_final_block);
	g_byte_array_append(out, (const uint8_t *)trailer, sizeof trailer);
}

/* Writes one xz block, and returns its size without padding. */
static size_t xz_encode(GsEncoder *encoder G_GNUC_UNUSED, const uint8_t *data, size_t len,
			uint8_t *out)
{
	lzma_options_lzma options;
	lzma_filter filters[] = { { LZMA_FILTER_LZMA2, &options }, { LZMA_VLI_UNKNOWN, NULL } };
	lzma_block block = { .check = LZMA_CHECK_CRC32, .filters = filters };
	size_t written = 0;

	lzma_lzma_preset(&options, XZ_PRESET);
	/* Setting up a dictionary costs more than compressing a small file. */
	options.dict_size = CLAMP(len, LZMA_DICT_SIZE_MIN, options.dict_size);
	if (lzma_block_buffer_encode(&block, NULL, data, len, out, &written,
				     lzma_block_buffer_bound(len)) != LZMA_OK)
		g_error("liblzma could not compress %zu bytes", len);
	return lzma_block_unpadded_size(&block);
}

GS_MUST_CHECK static bool xz_decode(const GsPiece *piece, const uint8_t *packed, uint8_t *out)
{
	lzma_filter filters[LZMA_FILTERS_MAX + 1];
	lzma_block block = { .check = LZMA_CHECK_CRC32,
			     .filters = filters,
			     .header_size = lzma_block_header_size_decode(packed[0]) };
	size_t consumed = block.header_size;
	size_t written = 0;

	if (block.header_size > piece->packed_size ||
	    lzma_block_header_decode(&block, NULL, packed) != LZMA_OK)
		return false;

	lzma_ret result =
		lzma_block_buffer_decode(&block, NULL, packed, &consumed,
					 gs_piece_extent(piece, GS_XZ), out, &written, piece->size);

	lzma_filters_free(filters, NULL);
	return result == LZMA_OK && written == piece->size;
}

static uint8_t *extend(GByteArray *array, size_t len)
{
	g_byte_array_set_size(array, array->len + len);
	return array->data + array->len - len;
}

static void xz_header(GByteArray *out)
{
	lzma_stream_flags flags = { .check = LZMA_CHECK_CRC32 };

	if (lzma_stream_header_encode(&flags, extend(out, LZMA_STREAM_HEADER_SIZE)) != LZMA_OK)
		g_error("liblzma could not write a stream header");
}

static void xz_trailer(const GArray *pieces, GByteArray *out)
{
	lzma_index *index = lzma_index_init(NULL);
	bool ok = index != NULL;
	size_t written = 0;

	for (unsigned i = 0; ok && i < pieces->len; i++) {
		const GsPiece *piece = &g_array_index(pieces, GsPiece, i);

		ok = lzma_index_append(index, NULL, piece->packed_size, piece->size) == LZMA_OK;
	}
	lzma_stream_flags flags = { .check = LZMA_CHECK_CRC32,
				    .backward_size = ok ? lzma_index_size(index) : 0 };

	if (!ok ||
	    lzma_index_buffer_encode(index, extend(out, flags.backward_size), &written,
				     flags.backward_size) != LZMA_OK ||
	    lzma_stream_footer_encode(&flags, extend(out, LZMA_STREAM_HEADER_SIZE)) != LZMA_OK)
		g_error("liblzma could not write a stream index");
	lzma_index_end(index, NULL);
}

static const struct {
	const char *name;
	size_t piece_size;
	uint32_t alignment;
	size_t (*bound)(size_t len);
	size_t (*encode)(GsEncoder *encoder, const uint8_t *data, size_t len, uint8_t *out);
	bool (*decode)(const GsPiece *piece, const uint8_t *packed, uint8_t *out);
	void (*header)(GByteArray *out);
	void (*trailer)(const GArray *pieces, GByteArray *out);
} codecs[GS_CODEC_COUNT] = {
	/* A piece is many times its codec's window, so starting afresh for each costs little. */
	{ "gzip", 1 << 20, 1, deflate_bound, deflate_encode, deflate_decode, gzip_header,
	  gzip_trailer },
	{ "xz", 16 << 20, 4, lzma_block_buffer_bound, xz_encode, xz_decode, xz_header, xz_trailer },
};

const char *gs_codec_name(GsCodec codec)
{
	return codecs[codec].name;
}

bool gs_codec_parse(const char *name, GsCodec *codec)
{
	for (GsCodec candidate = 0; candidate < GS_CODEC_COUNT; candidate++)
		if (g_str_equal(name, codecs[candidate].name)) {
			*codec = candidate;
			return true;
		}
	return false;
}

size_t gs_codec_piece_size(GsCodec codec)
{
	return codecs[codec].piece_size;
}

uint32_t gs_piece_extent(const GsPiece *piece, GsCodec codec)
{
	return piece->packed_size + (-piece->packed_size % codecs[codec].alignment);
}

GsEncoder *gs_encoder_new(GsCodec codec)
{
	GsEncoder *encoder = g_new0(GsEncoder, 1);

	encoder->codec = codec;
	encoder->deflate = deflate_stream_new();
	return encoder;
}

GsPiece gs_encoder_encode(GsEncoder *encoder, const void *data, size_t len, GByteArray *out)
{
	size_t start = out->len;
	uint8_t *room = extend(out, codecs[encoder->codec].bound(len));
	GsPiece piece = {
		.size = len,
		.packed_size = codecs[encoder->codec].encode(encoder, data, len, room),
		.crc32 = crc32_gzip_refl(0, data, len),
	};

	g_byte_array_set_size(out, start + gs_piece_extent(&piece, encoder->codec));
	return piece;
}

void gs_encoder_free(GsEncoder *encoder)
{
	if (encoder)
		munmap(encoder->deflate, sizeof *encoder->deflate);
	g_free(encoder);
}

bool gs_piece_decode(const GsPiece *piece, GsCodec codec, const void *packed, void *out)
{
	return codecs[codec].decode(piece, packed, out) &&
	       crc32_gzip_refl(0, out, piece->size) == piece->crc32;
}

GBytes *gs_codec_header(GsCodec codec)
{
	GByteArray *out = g_byte_array_new();

	codecs[codec].header(out);
	return g_byte_array_free_to_bytes(out);
}

GBytes *gs_codec_trailer(GsCodec codec, const GArray *pieces)
{
	GByteArray *out = g_byte_array_new();

	codecs[codec].trailer(pieces, out);
	return g_byte_array_free_to_bytes(out);
}
