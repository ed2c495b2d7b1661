#include "builder/package/span-finder.h"

#include "builder/base/array.h"

#include <isa-l/crc.h>

enum {
	/* Compressed blobs often start alike, but seldom for this many bytes. */
	START_SIZE = 64
};

struct GsSpanFinder {
	/* Maps the CRC of a blob's start to an array of the GsBlob that have it. */
	GHashTable *blobs;
};

static void *key_of(const uint8_t *start)
{
	return GUINT_TO_POINTER(crc32_gzip_refl(0, start, START_SIZE));
}

GS_MUST_CHECK static bool add_blob(GsSpanFinder *finder, GsBlob *blob, GError **error)
{
	g_autoptr(GsSource) pack = gs_source_new_file(blob->pack_path, blob->offset, error);
	uint8_t start[START_SIZE] = { 0 };

	if (!pack || gs_source_read_full(pack, start, sizeof start, error) < 0)
		return false;

	void *key = key_of(start);

	if (!g_hash_table_contains(finder->blobs, key))
		g_hash_table_insert(finder->blobs, key, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(finder->blobs, key), blob);
	return true;
}

GsSpanFinder *gs_span_finder_new(GsStore *store, GError **error)
{
	g_autoptr(GPtrArray) blobs = gs_store_blobs(store, error);
	g_autoptr(GsSpanFinder) finder = g_new(GsSpanFinder, 1);

	finder->blobs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	gs_array_foreach (GsBlob, blob, blobs)
		if (gs_blob_extent(blob) >= START_SIZE && !add_blob(finder, blob, error))
			return NULL;
	return blobs ? g_steal_pointer(&finder) : NULL;
}

void gs_span_finder_free(GsSpanFinder *finder)
{
	if (!finder)
		return;
	g_hash_table_unref(finder->blobs);
	g_free(finder);
}

/* Returns the blob that `data` starts with, or NULL. */
static const GsBlob *blob_at(const GsSpanFinder *finder, const uint8_t *data, uint64_t len)
{
	const GPtrArray *alike = g_hash_table_lookup(finder->blobs, key_of(data));

	gs_array_foreach (const GsBlob, blob, alike) {
		uint64_t extent = gs_blob_extent(blob);

		if (extent <= len && crc32_gzip_refl(0, data, extent) == blob->packed_crc32)
			return blob;
	}
	return NULL;
}

GArray *gs_span_finder_search(const GsSpanFinder *finder, const char *path, GError **error)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);

	if (!mapped)
		return NULL;

	const uint8_t *file = (const uint8_t *)g_mapped_file_get_contents(mapped);
	uint64_t size = g_mapped_file_get_length(mapped);
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(GsSpan));

	for (uint64_t at = 0; at + START_SIZE <= size;) {
		GsSpan span = { at, blob_at(finder, file + at, size - at) };

		if (span.blob)
			g_array_append_val(spans, span);
		at += span.blob ? gs_blob_extent(span.blob) : 1;
	}
	return spans;
}
