/*
 * These tests join compressed pieces into streams, and have zlib and liblzma, which dpkg and rpm
 * use, decode them.
 */
#include "builder/store/codec.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zlib.h>

enum {
	SEED = 367,
	ROUNDS = 12,
	MAX_PIECES = 6,
	MAX_LENGTH = 100000,
	SENSITIVE_WORDS = 100,
	SENSITIVE_ROUNDS = 5000
};

static GBytes *random_content(GRand *random)
{
	size_t len = g_rand_int_range(random, 1, g_rand_boolean(random) ? 600 : MAX_LENGTH);
	/* The content ranges from one repeated byte to noise that cannot be compressed. */
	int values = 1 << g_rand_int_range(random, 0, 9);
	uint8_t *data = g_malloc(len);

	for (size_t i = 0; i < len; i++)
		data[i] = g_rand_int_range(random, 0, values);
	return g_bytes_new_take(data, len);
}

static void append_and_release(GByteArray *array, GBytes *bytes)
{
	g_byte_array_append(array, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	g_bytes_unref(bytes);
}

static void expect_stream_holds(GsCodec codec, const GByteArray *stream, const GByteArray *expected)
{
	g_autofree uint8_t *out = g_malloc(expected->len + 1);
	size_t consumed = 0;
	size_t written = 0;

	if (codec == GS_XZ) {
		uint64_t memory = 100 << 20;

		g_assert_cmpint(lzma_stream_buffer_decode(&memory, 0, NULL, stream->data, &consumed,
							  stream->len, out, &written,
							  expected->len + 1),
				==, LZMA_OK);
	} else {
		z_stream gzip = { .next_in = stream->data,
				  .avail_in = stream->len,
				  .next_out = out,
				  .avail_out = expected->len + 1 };

		g_assert_cmpint(inflateInit2(&gzip, 16 + MAX_WBITS), ==, Z_OK);
		g_assert_cmpint(inflate(&gzip, Z_FINISH), ==, Z_STREAM_END);
		consumed = gzip.total_in;
		written = gzip.total_out;
		inflateEnd(&gzip);
	}
	g_assert_cmpuint(consumed, ==, stream->len);
	g_assert_cmpmem(out, written, expected->data, expected->len);
}

static void test_pieces_join_into_one_stream(const void *data)
{
	GsCodec codec = GPOINTER_TO_INT(data);
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autoptr(GsEncoder) encoder = gs_encoder_new(codec);

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(GByteArray) stream = g_bytes_unref_to_array(gs_codec_header(codec));
		g_autoptr(GByteArray) plain = g_byte_array_new();
		g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(GsPiece));

		for (int i = g_rand_int_range(random, 1, MAX_PIECES); i > 0; i--) {
			GBytes *content = random_content(random);
			GsPiece piece = gs_encoder_encode(encoder, g_bytes_get_data(content, NULL),
							  g_bytes_get_size(content), stream);

			g_array_append_val(pieces, piece);
			append_and_release(plain, content);
		}
		append_and_release(stream, gs_codec_trailer(codec, pieces));
		expect_stream_holds(codec, stream, plain);
	}
}

/* The packages' bytes must not depend on which thread's encoder met which piece. */
static void test_a_piece_depends_only_on_its_content(const void *data)
{
	GsCodec codec = GPOINTER_TO_INT(data);
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autoptr(GsEncoder) used = gs_encoder_new(codec);

	for (int round = 0; round < 3 * ROUNDS; round++) {
		g_autoptr(GsEncoder) fresh = gs_encoder_new(codec);
		g_autoptr(GBytes) content = random_content(random);
		size_t len = g_bytes_get_size(content);
		g_autoptr(GByteArray) surrounded = g_bytes_unref_to_array(random_content(random));
		size_t offset = surrounded->len;
		g_autoptr(GByteArray) first = g_byte_array_new();
		g_autoptr(GByteArray) second = g_byte_array_new();
		g_autofree uint8_t *decoded = g_malloc(len);

		append_and_release(surrounded, g_bytes_ref(content));
		append_and_release(surrounded, random_content(random));

		GsPiece piece =
			gs_encoder_encode(fresh, g_bytes_get_data(content, NULL), len, first);

		gs_encoder_encode(used, surrounded->data + offset, len, second);
		g_assert_cmpmem(first->data, first->len, second->data, second->len);
		g_assert_true(gs_piece_decode(&piece, codec, first->data, decoded));
		g_assert_cmpmem(decoded, len, g_bytes_get_data(content, NULL), len);
		piece.crc32 ^= 1;
		g_assert_false(gs_piece_decode(&piece, codec, first->data, decoded));
	}
}

/*
 * Fills `content` with data that provokes the ISA-L bug described in codec.c: short pieces have few
 * hash buckets, and this one repeats its first bytes.
 */
static void make_sensitive_content(GRand *random, uint32_t content[SENSITIVE_WORDS])
{
	for (size_t i = 0; i < SENSITIVE_WORDS; i++)
		content[i] = i < 4 ? g_rand_int(random) : content[i - 4];
}

static void test_encoders_agree(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autoptr(GsEncoder) one = gs_encoder_new(GS_GZIP);
	g_autoptr(GsEncoder) other = gs_encoder_new(GS_GZIP);
	uint32_t content[SENSITIVE_WORDS];

	for (int round = 0; round < SENSITIVE_ROUNDS; round++) {
		g_autoptr(GByteArray) first = g_byte_array_new();
		g_autoptr(GByteArray) second = g_byte_array_new();

		make_sensitive_content(random, content);
		gs_encoder_encode(one, content, sizeof content, first);
		gs_encoder_encode(other, content, sizeof content, second);
		g_assert_cmpmem(first->data, first->len, second->data, second->len);
	}
}

/* Compresses as codec.c does, but with the stream at whatever address the caller has it. */
static GBytes *deflate_with(struct isal_zstream *stream, void *data, size_t len)
{
	static uint8_t memory[ISAL_DEF_LVL2_MEDIUM];
	uint8_t out[4096];

	isal_deflate_stateless_init(stream);
	stream->level = 2;
	stream->level_buf = memory;
	stream->level_buf_size = sizeof memory;
	stream->flush = FULL_FLUSH;
	stream->end_of_stream = 0;
	stream->next_in = data;
	stream->avail_in = len;
	stream->next_out = out;
	stream->avail_out = sizeof out;
	g_assert_cmpint(isal_deflate_stateless(stream), ==, COMP_OK);
	return g_bytes_new(out, stream->total_out);
}

/* This passes while the loaded ISA-L has the bug, which shows that test_encoders_agree can fail. */
static void test_isal_needs_the_workaround(void)
{
	enum {
		STREAM_COUNT = 16
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autofree struct isal_zstream *streams = g_new0(struct isal_zstream, STREAM_COUNT);
	uint32_t content[SENSITIVE_WORDS];

	for (int round = 0; round < SENSITIVE_ROUNDS; round++) {
		make_sensitive_content(random, content);

		g_autoptr(GBytes) first = deflate_with(&streams[0], content, sizeof content);
		g_autoptr(GBytes) second =
			deflate_with(&streams[round % STREAM_COUNT], content, sizeof content);

		if (!g_bytes_equal(first, second))
			return;
	}
	g_test_skip("this ISA-L's output does not depend on the stream's address, so it does not "
		    "need the workaround in deflate_stream_new()");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++) {
		g_autofree char *join =
			g_strdup_printf("/%s/pieces-join-into-one-stream", gs_codec_name(codec));
		g_autofree char *alone = g_strdup_printf("/%s/a-piece-depends-only-on-its-content",
							 gs_codec_name(codec));

		g_test_add_data_func(join, GINT_TO_POINTER(codec),
				     test_pieces_join_into_one_stream);
		g_test_add_data_func(alone, GINT_TO_POINTER(codec),
				     test_a_piece_depends_only_on_its_content);
	}
	g_test_add_func("/gzip/encoders-agree", test_encoders_agree);
	g_test_add_func("/gzip/isa-l-needs-the-workaround", test_isal_needs_the_workaround);
	return g_test_run();
}
