/*
 * This file adds packs to the store. A pack is written under a temporary name, gets its number when
 * it becomes pending, and is then kept or discarded. Its writer leaves out only the kept contents,
 * which do not change meanwhile, so that its bytes do not depend on what other threads have
 * written.
 */
#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/store/pack-rewrite.h"
#include "builder/store/store-private.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
	/* A licence that every download repeats is not worth copying a large pack for. */
	MAX_REPEATED_PERCENT = 1
};

/* Removes what a killed run left unfinished. */
GS_MUST_CHECK static bool remove_unfinished(const char *folder, GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(folder, error);

	if (!names)
		return false;
	gs_array_foreach (const char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_str_has_prefix(name, GS_TEMPORARY_PREFIX) && !gs_path_remove(path, error))
			return false;
	}
	return true;
}

GsPackWriter *gs_store_begin_pack(GsStore *store, const GsImportOptions *options, GError **error)
{
	GsStore *root = store->root;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&root->lock);
	GsBatchPool **pool = &root->batch_pools[options->codec];

	if (!gs_store_load_packs(root, error) ||
	    (root->begun_packs == 0 && !remove_unfinished(root->packs_folder, error)))
		return NULL;
	if (!*pool)
		*pool = gs_batch_pool_new(options->codec, MAX(options->jobs, 1), error);
	if (!*pool)
		return NULL;

	g_autofree char *path = g_strdup_printf("%s/" GS_TEMPORARY_PREFIX "%u.pack",
						root->packs_folder, ++root->begun_packs);

	return gs_pack_writer_new(path, options->codec, *pool, root->blobs[options->codec],
				  store->is_interrupted, error);
}

static void add_pending(GsStore *store, GsPack *pack)
{
	g_ptr_array_add(store->pending_packs, pack);
	gs_pack_enter_blobs(pack, store->pending_blobs[pack->codec]);
}

/* Returns the pack at `path`, without the contents that are pending already unless they are few. */
GS_MUST_CHECK static GsPack *copy_or_move(const GsStore *store, const GsPack *pack,
					  const char *path, GError **error)
{
	g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) unknown = g_hash_table_new(NULL, NULL);

	gs_array_foreach (GsBlob, blob, pack->blobs) {
		g_hash_table_add(all, blob);
		if (!g_hash_table_contains(store->pending_blobs[pack->codec], blob->sha256))
			g_hash_table_add(unknown, blob);
	}

	g_autoptr(GsPackRewrite) whole = gs_pack_rewrite_new(pack, all, path);
	g_autoptr(GsPackRewrite) smaller = gs_pack_rewrite_new(pack, unknown, path);

	if (smaller->to->blobs->len == 0)
		return g_steal_pointer(&smaller->to);
	if (smaller->size * 100 < whole->size * (100 - MAX_REPEATED_PERCENT))
		return gs_pack_rewrite_run(smaller, error) ? g_steal_pointer(&smaller->to) : NULL;
	if (rename(pack->path, path) == 0)
		return g_steal_pointer(&whole->to);
	gs_fail_errno(error, "cannot write %s", path);
	return NULL;
}

/* Makes a written pack pending under the next number. Its temporary file goes in any case. */
GS_MUST_CHECK static bool number_pack(GsStore *store, const GsPack *written, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s/%06" PRIu64 ".pack", store->packs_folder,
						++store->last_pack_number);
	GsPack *pack = copy_or_move(store, written, path, error);

	unlink(written->path);
	if (pack)
		add_pending(store, pack);
	return pack != NULL;
}

bool gs_store_end_pack(GsStore *store, GsPackWriter *writer, GError **error)
{
	g_autoptr(GsPack) pack = gs_pack_writer_finish(writer, error);

	if (!pack)
		return false;
	if (store == store->root)
		return number_pack(store, pack, error);
	add_pending(store, g_steal_pointer(&pack));
	return true;
}

bool gs_store_add(GsStore *store, GsSource *content, uint64_t size, const GsImportOptions *options,
		  char *sha256, GError **error)
{
	g_autoptr(GsPackWriter) writer = gs_store_begin_pack(store, options, error);

	return writer && gs_pack_writer_add(writer, content, size, NULL, sha256, error) &&
	       gs_store_end_pack(store, writer, error);
}

GsStore *gs_store_stage(GsStore *store, const int *is_interrupted)
{
	GsStore *staging = gs_store_open(store->folder);

	staging->root = store;
	staging->is_interrupted = is_interrupted;
	return staging;
}

bool gs_store_adopt(GsStore *store, const GsStore *staging, GError **error)
{
	gs_array_foreach (const GsPack, pack, staging->pending_packs)
		if (!number_pack(store, pack, error))
			return false;
	return true;
}

bool gs_store_transcode(GsStore *store, const GPtrArray *contents, const GsImportOptions *options,
			GError **error)
{
	g_autoptr(GPtrArray) blobs = g_ptr_array_new();
	uint64_t total = 0;

	gs_array_foreach (const char, sha256, contents) {
		if (gs_store_find(store, sha256, options->codec, NULL))
			continue;

		const GsBlob *blob = gs_store_require_any(store, sha256, error);

		if (!blob)
			return false;
		g_ptr_array_add(blobs, (GsBlob *)blob);
		total += blob->size;
	}
	if (blobs->len == 0)
		return true;

	g_autoptr(GsPackWriter) writer = gs_store_begin_pack(store, options, error);

	if (!writer)
		return false;

	GsProgress *progress = gs_pack_writer_delay_progress(writer, options->progress);

	gs_progress_step(options->progress, "changing compression", total);
	gs_array_foreach (const GsBlob, blob, blobs) {
		if (!gs_store_recompress(store, blob, writer, error))
			return false;
		gs_progress_advance(progress, blob->size);
	}

	bool is_written = gs_store_end_pack(store, writer, error);

	gs_progress_step(options->progress, NULL, 0);
	return is_written && gs_store_keep(store, error);
}
