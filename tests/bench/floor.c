/*
 * Measures the least that repackaging can cost, on one thread. It decodes, hashes, compresses and
 * writes, but parses no archive and signs nothing.
 *
 *   floor OUTPUT_PREFIX (ROLES FILE OFFSET)...
 *
 * Each FILE holds gzip, xz or zstd data from OFFSET on. ROLES is made of letters:
 *   d  it is a download, so its SHA-256 is taken
 *   m  its header has an MD5 to check
 *   p  it holds the payload, which is hashed, compressed and written
 * A file without p only wraps other runfiles, so it is decoded and no more.
 */
#include <fcntl.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
	CHUNK = 1 << 20,
	CHUNKS_PER_RELEASE = 16,
	FORMATS = 2
};

/*
 * The compressed bytes are hashed four times: for the deb, for the rpm's payload digest, for its
 * signature, and for the rpm itself.
 */
enum {
	PACKED_DIGESTS = 4
};

static uint8_t input[CHUNK], plain[CHUNK], packed[2 * CHUNK];
static EVP_MD_CTX *sha256, *md5;
static int outputs[FORMATS];
static struct inflate_state gzip;
static lzma_stream xz;
static ZSTD_DCtx *zstd;

static void require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "floor: %s failed\n", what);
		exit(1);
	}
}

static void package(size_t len)
{
	static struct isal_zstream stream;
	static uint8_t memory[ISAL_DEF_LVL2_DEFAULT];
	static unsigned chunks;

	EVP_DigestUpdate(sha256, plain, len);
	EVP_DigestUpdate(md5, plain, len);
	crc32_gzip_refl(0, plain, len);
	isal_deflate_stateless_init(&stream);
	stream.level = 2;
	stream.level_buf = memory;
	stream.level_buf_size = sizeof memory;
	stream.flush = FULL_FLUSH;
	stream.next_in = plain;
	stream.avail_in = len;
	stream.next_out = packed;
	stream.avail_out = sizeof packed;
	require(isal_deflate_stateless(&stream) == COMP_OK, "deflate");
	for (int i = 0; i < PACKED_DIGESTS; i++)
		EVP_DigestUpdate(sha256, packed, stream.total_out);
	for (int i = 0; i < FORMATS; i++)
		require(write(outputs[i], packed, stream.total_out) == stream.total_out, "write");
	/* gpu-stack also releases written pages, so that the kernel can reuse them. */
	if (++chunks % CHUNKS_PER_RELEASE == 0)
		for (int i = 0; i < FORMATS; i++)
			posix_fadvise(outputs[i], 0, 0, POSIX_FADV_DONTNEED);
}

/* Each of these decodes as much as fits after the `filled` bytes of `plain`, and returns the sum.
 */
typedef size_t Decode(ZSTD_inBuffer *in, size_t filled);

static size_t decode_zstd(ZSTD_inBuffer *in, size_t filled)
{
	ZSTD_outBuffer out = { plain, CHUNK, filled };

	require(!ZSTD_isError(ZSTD_decompressStream(zstd, &out, in)), "zstd");
	return out.pos;
}

static size_t decode_gzip(ZSTD_inBuffer *in, size_t filled)
{
	gzip.next_in = input + in->pos;
	gzip.avail_in = in->size - in->pos;
	gzip.next_out = plain + filled;
	gzip.avail_out = CHUNK - filled;
	require(isal_inflate(&gzip) == ISAL_DECOMP_OK, "inflate");
	in->pos = gzip.block_state == ISAL_BLOCK_FINISH ? in->size : in->size - gzip.avail_in;
	return CHUNK - gzip.avail_out;
}

static size_t decode_xz(ZSTD_inBuffer *in, size_t filled)
{
	xz.next_in = input + in->pos;
	xz.avail_in = in->size - in->pos;
	xz.next_out = plain + filled;
	xz.avail_out = CHUNK - filled;

	lzma_ret result = lzma_code(&xz, LZMA_RUN);

	require(result == LZMA_OK || result == LZMA_STREAM_END, "xz");
	in->pos = result == LZMA_STREAM_END ? in->size : in->size - xz.avail_in;
	return CHUNK - xz.avail_out;
}

static Decode *start_decoder(uint8_t first_byte)
{
	switch (first_byte) {
	case 0x1f:
		isal_inflate_init(&gzip);
		gzip.crc_flag = ISAL_GZIP;
		return decode_gzip;
	case 0xfd:
		require(lzma_stream_decoder(&xz, UINT64_MAX, 0) == LZMA_OK, "xz");
		return decode_xz;
	default:
		ZSTD_DCtx_reset(zstd, ZSTD_reset_session_only);
		return decode_zstd;
	}
}

static void read_layer(const char *roles, const char *path, off_t offset)
{
	int fd = open(path, O_RDONLY);
	uint8_t first = 0;
	size_t filled = 0;

	require(fd >= 0 && pread(fd, &first, 1, offset) == 1, path);

	Decode *decode = start_decoder(first);

	for (ssize_t count; (count = pread(fd, input, CHUNK, offset)) > 0; offset += count) {
		ZSTD_inBuffer in = { input, count, 0 };

		if (strchr(roles, 'd'))
			EVP_DigestUpdate(sha256, input, count);
		if (strchr(roles, 'm'))
			EVP_DigestUpdate(md5, input, count);
		while ((filled = decode(&in, filled)) == CHUNK || in.pos < in.size) {
			if (filled == CHUNK && strchr(roles, 'p'))
				package(filled);
			filled %= CHUNK;
		}
	}
	if (filled > 0 && strchr(roles, 'p'))
		package(filled);
	close(fd);
}

int main(int argc, char **argv)
{
	require(argc >= 5 && argc % 3 == 2, "reading the arguments");
	zstd = ZSTD_createDCtx();
	sha256 = EVP_MD_CTX_new();
	md5 = EVP_MD_CTX_new();
	EVP_DigestInit(sha256, EVP_sha256());
	EVP_DigestInit(md5, EVP_md5());
	for (int i = 0; i < FORMATS; i++) {
		char path[4096];

		snprintf(path, sizeof path, "%s.%s", argv[1], i ? "rpm" : "deb");
		outputs[i] = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
		require(outputs[i] >= 0, path);
	}
	for (int i = 2; i < argc; i += 3)
		read_layer(argv[i], argv[i + 1], strtoll(argv[i + 2], NULL, 10));
	for (int i = 0; i < FORMATS; i++)
		require(fsync(outputs[i]) == 0, "fsync");
	return 0;
}
