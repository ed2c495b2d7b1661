#include "builder/store/pack-rewrite.h"

#include "builder/base/array.h"
#include "builder/base/file.h"

static void add_blob(GsPack *pack, const GsBlob *blob, uint64_t offset)
{
	GsBlob *copy = g_memdup2(blob, sizeof *blob);

	copy->pieces = g_array_ref(blob->pieces);
	copy->pack_path = pack->path;
	copy->offset = offset;
	g_ptr_array_add(pack->blobs, copy);
}

GsPackRewrite *gs_pack_rewrite_new(const GsPack *old, GHashTable *blobs, const char *path)
{
	GsPackRewrite *rewrite = g_new(GsPackRewrite, 1);
	uint64_t end = 0;

	rewrite->from = gs_pack_new(old->path, old->codec);
	rewrite->to = gs_pack_new(path, old->codec);
	gs_array_foreach (const GsBlob, blob, old->blobs) {
		if (!g_hash_table_contains(blobs, blob))
			continue;
		add_blob(rewrite->from, blob, blob->offset);
		add_blob(rewrite->to, blob, end);
		end += gs_blob_extent(blob);
	}
	rewrite->index = gs_pack_index(rewrite->to, end);
	rewrite->size = end + rewrite->index->len;
	return rewrite;
}

bool gs_pack_rewrite_run(const GsPackRewrite *rewrite, GError **error)
{
	g_autoptr(GsSink) sink = gs_sink_new_atomic_file(rewrite->to->path, error);

	if (!sink)
		return false;
	gs_array_foreach (const GsBlob, blob, rewrite->from->blobs)
		if (!gs_blob_copy(blob, sink, error))
			return false;
	return gs_sink_write(sink, rewrite->index->str, rewrite->index->len, error) &&
	       gs_sink_finish(sink, error);
}

void gs_pack_rewrite_free(GsPackRewrite *rewrite)
{
	if (!rewrite)
		return;
	gs_pack_free(rewrite->from);
	gs_pack_free(rewrite->to);
	g_string_free(rewrite->index, TRUE);
	g_free(rewrite);
}
