#include "builder/input/checksum-filter.h"

#include "builder/base/array.h"

#include <isa-l/crc.h>

static const char *const checksum_names[GS_CHECKSUM_COUNT] = { "CRC", "MD5", "SHA-256" };

struct GsChecksumFilter {
	GsSource source;
	GsSource *from;
	char *expected[GS_CHECKSUM_COUNT];
	GsDigest *digests[GS_CHECKSUM_COUNT];
	uint32_t crc;
	uint64_t size;
};

void gs_checksum_filter_add(GsChecksumFilter *checksums, const void *data, size_t len)
{
	checksums->size += len;
	if (checksums->expected[GS_CHECKSUM_CKSUM])
		checksums->crc = crc32_ieee(checksums->crc, data, len);
	for (int kind = 0; kind < GS_CHECKSUM_COUNT; kind++)
		if (checksums->digests[kind])
			gs_digest_update(checksums->digests[kind], data, len);
}

GS_MUST_CHECK static ssize_t filter_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	GsChecksumFilter *self = (GsChecksumFilter *)source;
	ssize_t count = self->from->read(self->from, buffer, len, error);

	if (count > 0)
		gs_checksum_filter_add(self, buffer, count);
	return count;
}

GsChecksumFilter *gs_checksum_filter_new(GsSource *from)
{
	GsChecksumFilter *self = g_new(GsChecksumFilter, 1);

	/* ISA-L inverts the register on the way in and out; cksum starts from zero. */
	*self = (GsChecksumFilter){ .source = { filter_read, NULL },
				    .from = from,
				    .crc = UINT32_MAX };
	return self;
}

void gs_checksum_filter_free(GsChecksumFilter *checksums)
{
	for (int kind = 0; checksums && kind < GS_CHECKSUM_COUNT; kind++) {
		g_free(checksums->expected[kind]);
		gs_digest_free(checksums->digests[kind]);
	}
	g_free(checksums);
}

void gs_checksum_filter_expect(GsChecksumFilter *checksums, GsChecksumKind kind, const char *value)
{
	if (!value || !value[strspn(value, "0")])
		return;
	checksums->expected[kind] = g_strdup(value);
	if (kind != GS_CHECKSUM_CKSUM)
		checksums->digests[kind] =
			gs_digest_new(kind == GS_CHECKSUM_MD5 ? GS_MD5 : GS_SHA256);
}

GsSource *gs_checksum_filter_source(GsChecksumFilter *checksums)
{
	return &checksums->source;
}

/* cksum also covers the data's length, lowest byte first. */
static uint32_t finish_cksum(uint32_t crc, uint64_t size)
{
	for (; size > 0; size >>= 8)
		crc = crc32_ieee(crc, &(uint8_t){ size }, 1);
	return crc;
}

bool gs_checksum_filter_check(GsChecksumFilter *checksums, GPtrArray *verified, GError **error)
{
	for (int kind = 0; kind < GS_CHECKSUM_COUNT; kind++) {
		char found[GS_SHA256_SIZE];

		if (!checksums->expected[kind])
			continue;
		if (kind == GS_CHECKSUM_CKSUM)
			g_snprintf(found, sizeof found, "%u",
				   finish_cksum(checksums->crc, checksums->size));
		else
			gs_digest_finish(checksums->digests[kind], found);
		if (g_ascii_strcasecmp(found, checksums->expected[kind]) != 0)
			return gs_fail_damaged(
				error, "its %s checksum is %s, but its header says %s",
				checksum_names[kind], found, checksums->expected[kind]);
		gs_strings_add(verified, checksum_names[kind]);
	}
	return true;
}

typedef struct {
	GsSource source;
	GsSource *from;
	GsDigest *digest;
	GsProgress *progress;
} HashingSource;

GS_MUST_CHECK static ssize_t hashing_read(GsSource *source, void *buffer, size_t len,
					  GError **error)
{
	HashingSource *self = (HashingSource *)source;
	ssize_t count = self->from->read(self->from, buffer, len, error);

	if (count > 0) {
		gs_digest_update(self->digest, buffer, count);
		gs_progress_advance(self->progress, count);
	}
	return count;
}

static void hashing_free(GsSource *source)
{
	g_free(source);
}

GsSource *gs_source_new_hashing(GsSource *from, GsDigest *digest, GsProgress *progress)
{
	HashingSource *self = g_new(HashingSource, 1);

	*self = (HashingSource){ { hashing_read, hashing_free }, from, digest, progress };
	return &self->source;
}
