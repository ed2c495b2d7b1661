#include "builder/input/decoder.h"

#include "builder/base/array.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

enum {
	LONGEST_MAGIC = 6,
	/* ISA-L cannot resume inside a gzip header. This is enough for one with a file name. */
	HEADER_ROOM = 4096,
	MAX_WINDOW_LOG = 28,
	/* Each reader has a decoder. One whose blocks need more decodes them on a single thread. */
	XZ_THREAD_MEMORY = 24 << 20
};

typedef enum {
	MORE,
	END,
	DAMAGED,
	BAD_CHECK
} StepResult;

/* A decoding step lowers both counts by the bytes that it consumed and produced. */
typedef struct {
	const uint8_t *in;
	size_t in_left;
	uint8_t *out;
	size_t out_left;
} Buffers;

typedef struct Decoder Decoder;

typedef struct {
	const char *name;
	const char *magic;
	size_t magic_len;
	void (*start)(Decoder *self, const uint8_t *header);
	StepResult (*step)(Decoder *self, Buffers *buffers);
	void (*stop)(Decoder *self);
} Codec;

struct Decoder {
	GsSource source;
	GsPeekStream *from;
	GPtrArray *verified;
	const Codec *codec;
	bool running;
	/* This names the current stream's integrity check, or is NULL if it has none. */
	const char *check;
	union {
		struct inflate_state *gzip;
		lzma_stream xz;
		ZSTD_DCtx *zstd;
		bz_stream bzip2;
	};
};

static void gzip_start(Decoder *self, const uint8_t *header G_GNUC_UNUSED)
{
	self->gzip = g_new0(struct inflate_state, 1);
	isal_inflate_init(self->gzip);
	self->gzip->crc_flag = ISAL_GZIP;
	self->check = "gzip CRC-32";
}

static StepResult gzip_step(Decoder *self, Buffers *buffers)
{
	struct inflate_state *state = self->gzip;

	state->next_in = (uint8_t *)buffers->in;
	state->avail_in = buffers->in_left;
	state->next_out = buffers->out;
	state->avail_out = buffers->out_left;
	int status = isal_inflate(state);

	buffers->in_left = state->avail_in;
	buffers->out_left = state->avail_out;
	if (status != ISAL_DECOMP_OK)
		return status == ISAL_INCORRECT_CHECKSUM ? BAD_CHECK : DAMAGED;
	return state->block_state == ISAL_BLOCK_FINISH ? END : MORE;
}

static void gzip_stop(Decoder *self)
{
	g_free(self->gzip);
}

static void xz_start(Decoder *self, const uint8_t *header)
{
	lzma_mt options = { .threads = g_get_num_processors(),
			    .memlimit_threading = XZ_THREAD_MEMORY,
			    .memlimit_stop = 1 << MAX_WINDOW_LOG };

	self->xz = (lzma_stream)LZMA_STREAM_INIT;
	if (lzma_stream_decoder_mt(&self->xz, &options) != LZMA_OK)
		g_error("out of memory");
	self->check = header[7] == LZMA_CHECK_NONE ? NULL : "xz check";
}

static StepResult xz_step(Decoder *self, Buffers *buffers)
{
	self->xz.next_in = buffers->in;
	self->xz.avail_in = buffers->in_left;
	self->xz.next_out = buffers->out;
	self->xz.avail_out = buffers->out_left;
	lzma_ret status = lzma_code(&self->xz, LZMA_RUN);

	buffers->in_left = self->xz.avail_in;
	buffers->out_left = self->xz.avail_out;
	if (status == LZMA_STREAM_END)
		return END;
	return status == LZMA_OK || status == LZMA_BUF_ERROR ? MORE : DAMAGED;
}

static void xz_stop(Decoder *self)
{
	lzma_end(&self->xz);
}

static void zstd_start(Decoder *self, const uint8_t *header)
{
	self->zstd = ZSTD_createDCtx();
	ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
	self->check = header[4] & 4 ? "zstd checksum" : NULL;
}

static StepResult zstd_step(Decoder *self, Buffers *buffers)
{
	ZSTD_inBuffer in = { buffers->in, buffers->in_left, 0 };
	ZSTD_outBuffer out = { buffers->out, buffers->out_left, 0 };
	size_t status = ZSTD_decompressStream(self->zstd, &out, &in);

	buffers->in_left -= in.pos;
	buffers->out_left -= out.pos;
	if (ZSTD_isError(status))
		return DAMAGED;
	return status == 0 ? END : MORE;
}

static void zstd_stop(Decoder *self)
{
	ZSTD_freeDCtx(self->zstd);
}

static void bzip2_start(Decoder *self, const uint8_t *header G_GNUC_UNUSED)
{
	self->bzip2 = (bz_stream){ 0 };
	if (BZ2_bzDecompressInit(&self->bzip2, 0, 0) != BZ_OK)
		g_error("out of memory");
	self->check = "bzip2 CRC";
}

static StepResult bzip2_step(Decoder *self, Buffers *buffers)
{
	self->bzip2.next_in = (char *)buffers->in;
	self->bzip2.avail_in = buffers->in_left;
	self->bzip2.next_out = (char *)buffers->out;
	self->bzip2.avail_out = buffers->out_left;
	int status = BZ2_bzDecompress(&self->bzip2);

	buffers->in_left = self->bzip2.avail_in;
	buffers->out_left = self->bzip2.avail_out;
	if (status == BZ_STREAM_END)
		return END;
	return status == BZ_OK ? MORE : DAMAGED;
}

static void bzip2_stop(Decoder *self)
{
	BZ2_bzDecompressEnd(&self->bzip2);
}

static const Codec codecs[] = {
	{ "gzip data", "\x1f\x8b", 2, gzip_start, gzip_step, gzip_stop },
	{ "xz data", "\3757zXZ", 6, xz_start, xz_step, xz_stop },
	{ "zstd data", "\x28\xb5\x2f\xfd", 4, zstd_start, zstd_step, zstd_stop },
	{ "bzip2 data", "BZh", 3, bzip2_start, bzip2_step, bzip2_stop },
};

static const Codec *find_codec(const uint8_t *data, size_t len)
{
	for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++)
		if (len >= codecs[i].magic_len &&
		    !memcmp(data, codecs[i].magic, codecs[i].magic_len))
			return &codecs[i];
	return NULL;
}

bool gs_is_compressed(const uint8_t *data, size_t len)
{
	return find_codec(data, len) != NULL;
}

GS_MUST_CHECK static ssize_t decoder_read(GsSource *source, void *buffer, size_t len,
					  GError **error)
{
	Decoder *self = (Decoder *)source;

	if (!self->codec)
		return self->from->source.read(&self->from->source, buffer, len, error);
	len = MIN(len, INT_MAX);
	for (;;) {
		const uint8_t *in;
		ssize_t available = gs_peek_stream_peek(self->from, self->running ? 1 : HEADER_ROOM,
							&in, error);

		if (available < 0)
			return -1;
		if (!self->running) {
			if (find_codec(in, available) != self->codec)
				return 0;
			if (available < LONGEST_MAGIC + 2)
				break;
			self->codec->start(self, in);
			self->running = true;
		}
		Buffers buffers = { in, available, buffer, len };
		StepResult result = self->codec->step(self, &buffers);

		gs_peek_stream_skip(self->from, available - buffers.in_left);
		if (result == DAMAGED || result == BAD_CHECK) {
			gs_fail_damaged(error, "its %s %s", self->codec->name,
					result == DAMAGED ? "is corrupt" : "fails its checksum");
			return -1;
		}
		if (result == END) {
			self->codec->stop(self);
			self->running = false;
			if (self->check)
				gs_strings_add(self->verified, self->check);
		}
		if (buffers.out_left < len)
			return len - buffers.out_left;
		if (result == MORE && available == 0)
			break;
	}
	gs_fail_truncated(error, self->codec->name);
	return -1;
}

static void decoder_free(GsSource *source)
{
	Decoder *self = (Decoder *)source;

	if (self->running)
		self->codec->stop(self);
	g_free(self);
}

GsSource *gs_decoder_new(GsPeekStream *from, GPtrArray *verified, GError **error)
{
	const uint8_t *data;
	ssize_t len = gs_peek_stream_peek(from, LONGEST_MAGIC, &data, error);

	if (len < 0)
		return NULL;
	Decoder *self = g_new(Decoder, 1);

	*self = (Decoder){ .source = { decoder_read, decoder_free },
			   .from = from,
			   .verified = verified,
			   .codec = find_codec(data, len) };
	return &self->source;
}
