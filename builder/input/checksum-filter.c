#include "builder/input/checksum-filter.h"

#include "builder/base/array.h"

#include <isa-l/crc.h>

static const char *const sum_names[GS_SUM_COUNT] = { "CRC", "MD5", "SHA-256" };

struct GsSums {
	GsSource source;
	GsSource *from;
	char *expected[GS_SUM_COUNT];
	GsDigest *digests[GS_SUM_COUNT];
	uint32_t crc;
	uint64_t size;
};

void gs_sums_add(GsSums *sums, const void *data, size_t len)
{
	sums->size += len;
	if (sums->expected[GS_SUM_CKSUM])
		sums->crc = crc32_ieee(sums->crc, data, len);
	for (int kind = 0; kind < GS_SUM_COUNT; kind++)
		if (sums->digests[kind])
			gs_digest_update(sums->digests[kind], data, len);
}

static ssize_t sums_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	GsSums *self = (GsSums *)source;
	ssize_t count = self->from->read(self->from, buffer, len, error);

	if (count > 0)
		gs_sums_add(self, buffer, count);
	return count;
}

GsSums *gs_sums_new(GsSource *from)
{
	GsSums *self = g_new(GsSums, 1);

	/* ISA-L inverts the register on the way in and out; cksum starts from zero. */
	*self = (GsSums){ .source = { sums_read, NULL }, .from = from, .crc = UINT32_MAX };
	return self;
}

void gs_sums_free(GsSums *sums)
{
	for (int kind = 0; sums && kind < GS_SUM_COUNT; kind++) {
		g_free(sums->expected[kind]);
		gs_digest_free(sums->digests[kind]);
	}
	g_free(sums);
}

void gs_sums_expect(GsSums *sums, GsSumKind kind, const char *value)
{
	if (!value || !value[strspn(value, "0")])
		return;
	sums->expected[kind] = g_strdup(value);
	if (kind != GS_SUM_CKSUM)
		sums->digests[kind] = gs_digest_new(kind == GS_SUM_MD5 ? GS_MD5 : GS_SHA256);
}

GsSource *gs_sums_source(GsSums *sums)
{
	return &sums->source;
}

static uint32_t finish_cksum(uint32_t crc, uint64_t size)
{
	for (; size > 0; size >>= 8)
		crc = crc32_ieee(crc, &(uint8_t){ size }, 1);
	return crc;
}

bool gs_sums_check(GsSums *sums, GPtrArray *verified, GError **error)
{
	for (int kind = 0; kind < GS_SUM_COUNT; kind++) {
		char found[GS_SHA256_SIZE];

		if (!sums->expected[kind])
			continue;
		if (kind == GS_SUM_CKSUM)
			g_snprintf(found, sizeof found, "%u", finish_cksum(sums->crc, sums->size));
		else
			gs_digest_finish(sums->digests[kind], found);
		if (g_ascii_strcasecmp(found, sums->expected[kind]) != 0)
			return gs_fail_damaged(error,
					       "its %s checksum is %s, but its header says %s",
					       sum_names[kind], found, sums->expected[kind]);
		gs_strings_add(verified, sum_names[kind]);
	}
	return true;
}

typedef struct {
	GsSource source;
	GsSource *from;
	GsDigest *digest;
	GsReporter *reporter;
} Identifying;

static ssize_t identifying_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	Identifying *self = (Identifying *)source;
	ssize_t count = self->from->read(self->from, buffer, len, error);

	if (count > 0) {
		gs_digest_update(self->digest, buffer, count);
		gs_report_advance(self->reporter, count);
	}
	return count;
}

static void identifying_free(GsSource *source)
{
	g_free(source);
}

GsSource *gs_source_new_identifying(GsSource *from, GsDigest *digest, GsReporter *reporter)
{
	Identifying *self = g_new(Identifying, 1);

	*self = (Identifying){ { identifying_read, identifying_free }, from, digest, reporter };
	return &self->source;
}
