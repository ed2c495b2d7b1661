#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/file.h"
#include "builder/base/parallel.h"
#include "builder/base/text.h"
#include "builder/store/store-private.h"

#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* Saving a small file is mostly waiting for the disk, so this does not follow the jobs. */
	SAVING_THREADS = 8
};

GsStore *gs_store_open(const char *folder)
{
	GsStore *store = g_new0(GsStore, 1);

	store->folder = g_strdup(folder);
	store->packs_folder = g_build_filename(folder, "packs", NULL);
	store->listings_folder = g_build_filename(folder, "listings", NULL);
	store->texts_read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	store->pending_packs = gs_array_new(gs_pack_free);
	store->root = store;
	g_mutex_init(&store->lock);
	for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++) {
		store->blobs[codec] = g_hash_table_new(g_str_hash, g_str_equal);
		store->pending_blobs[codec] = g_hash_table_new(g_str_hash, g_str_equal);
	}
	return store;
}

void gs_store_keep_copies_in(GsStore *store, const char *folder)
{
	store->listing_copies_folder = g_build_filename(folder, "listings", NULL);
	store->text_copies_folder = g_build_filename(folder, "texts", NULL);
}

void gs_store_unload_packs(GsStore *store)
{
	while (store->pending_packs->len > 0)
		gs_store_discard(store);
	for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++)
		g_hash_table_remove_all(store->blobs[codec]);
	g_clear_pointer(&store->packs, g_ptr_array_unref);
	store->cached_blob = NULL;
}

void gs_store_free(GsStore *store)
{
	if (!store)
		return;

	bool was_loaded = store->packs != NULL;

	gs_store_unload_packs(store);
	/* A first import that failed leaves nothing behind. rmdir() removes only empty folders. */
	if (was_loaded && rmdir(store->packs_folder) == 0)
		rmdir(store->folder);
	for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++) {
		g_hash_table_unref(store->blobs[codec]);
		g_hash_table_unref(store->pending_blobs[codec]);
		gs_batch_pool_free(store->batch_pools[codec]);
	}
	g_ptr_array_unref(store->pending_packs);
	g_bytes_unref(store->cached_piece);
	g_mutex_clear(&store->lock);
	g_hash_table_unref(store->texts_read);
	g_free(store->text_copies_folder);
	g_free(store->listing_copies_folder);
	g_free(store->listings_folder);
	g_free(store->packs_folder);
	g_free(store->folder);
	g_free(store);
}

void gs_pack_enter_blobs(const GsPack *pack, GHashTable *table)
{
	gs_array_foreach (GsBlob, blob, pack->blobs)
		if (!g_hash_table_contains(table, blob->sha256))
			g_hash_table_insert(table, blob->sha256, blob);
}

GPtrArray *gs_store_pack_paths(const GsStore *store, GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(store->packs_folder, error);

	if (!names)
		return NULL;

	GPtrArray *paths = gs_array_new(g_free);

	gs_array_foreach (const char, name, names)
		if (g_ascii_isdigit(*name) && g_str_has_suffix(name, ".pack"))
			g_ptr_array_add(paths, g_build_filename(store->packs_folder, name, NULL));
	return paths;
}

bool gs_store_load_packs(GsStore *store, GError **error)
{
	if (store->packs)
		return true;

	g_autoptr(GPtrArray) paths = gs_store_pack_paths(store, error);

	if (!paths)
		return false;
	store->packs = gs_array_new(gs_pack_free);
	gs_array_foreach (const char, path, paths) {
		GsPack *pack = gs_pack_load(path, error);

		if (!pack) {
			gs_store_unload_packs(store);
			return false;
		}
		g_ptr_array_add(store->packs, pack);
		gs_pack_enter_blobs(pack, store->blobs[pack->codec]);
		store->last_pack_number = MAX(store->last_pack_number,
					      g_ascii_strtoull(gs_path_name(path), NULL, 10));
	}
	return true;
}

void gs_store_discard(GsStore *store)
{
	GPtrArray *packs = store->pending_packs;

	if (packs->len == 0)
		return;

	g_autoptr(GsPack) pack = g_ptr_array_steal_index(packs, packs->len - 1);
	GHashTable *blobs = store->pending_blobs[pack->codec];

	gs_array_foreach (const GsBlob, blob, pack->blobs)
		if (g_hash_table_lookup(blobs, blob->sha256) == blob)
			g_hash_table_remove(blobs, blob->sha256);
	store->cached_blob = NULL;
	unlink(pack->path);
}

bool gs_store_keep(GsStore *store, GError **error)
{
	if (store->pending_packs->len == 0)
		return true;
	if (!gs_folder_sync(store->packs_folder, error))
		return false;
	for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++)
		g_hash_table_remove_all(store->pending_blobs[codec]);
	while (store->pending_packs->len > 0) {
		GsPack *pack = g_ptr_array_steal_index(store->pending_packs, 0);

		g_ptr_array_add(store->packs, pack);
		gs_pack_enter_blobs(pack, store->blobs[pack->codec]);
	}
	return true;
}

char *gs_store_listing_path(const GsStore *store, const char *id)
{
	return g_strdup_printf("%s/%s.jsonl", store->listings_folder, id);
}

char *gs_store_listing_copy_path(const GsStore *store, const char *id)
{
	const char *folder = store->listing_copies_folder;

	return folder ? g_strdup_printf("%s/%s.jsonl", folder, id) : NULL;
}

GS_MUST_CHECK static bool copy_text(void *sha256, void *context, GError **error)
{
	GsStore *store = context;
	g_autofree char *path = g_build_filename(store->text_copies_folder, sha256, NULL);
	g_autoptr(GBytes) text = gs_store_read(store, sha256, 0, SIZE_MAX, error);

	return text &&
	       gs_file_write(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error);
}

bool gs_store_copy_texts(GsStore *store, GError **error)
{
	g_autoptr(GPtrArray) missing = g_ptr_array_new();
	GHashTableIter each;
	char *sha256;

	g_hash_table_iter_init(&each, store->texts_read);
	while (store->text_copies_folder && g_hash_table_iter_next(&each, (void **)&sha256, NULL)) {
		g_autofree char *path = g_build_filename(store->text_copies_folder, sha256, NULL);

		/* A download that was refused has left the store again. */
		if (!g_file_test(path, G_FILE_TEST_EXISTS) && gs_store_find_any(store, sha256))
			g_ptr_array_add(missing, sha256);
	}
	if (!gs_parallel_for(missing, SAVING_THREADS, copy_text, store, error))
		return false;
	g_hash_table_remove_all(store->texts_read);
	return true;
}

GS_MUST_CHECK static bool save_listing(void *item, void *store, GError **error)
{
	const GsListing *listing = item;
	g_autofree char *path = gs_store_listing_path(store, listing->id);
	g_autofree char *copy = gs_store_listing_copy_path(store, listing->id);

	return gs_listing_save(listing, path, copy, error);
}

bool gs_store_keep_listings(GsStore *store, const GPtrArray *listings, GError **error)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) latest = g_ptr_array_new();

	for (unsigned i = listings->len; i-- > 0;) {
		GsListing *listing = listings->pdata[i];

		if (g_hash_table_add(ids, listing->id))
			g_ptr_array_add(latest, listing);
	}
	return gs_store_keep(store, error) && gs_store_copy_texts(store, error) &&
	       gs_parallel_for(latest, SAVING_THREADS, save_listing, store, error);
}

bool gs_store_has_listing(const GsStore *store, const char *id)
{
	g_autofree char *path = gs_store_listing_path(store, id);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

char *gs_store_listing_stamp(const GsStore *store, const char *id)
{
	g_autofree char *path = gs_store_listing_path(store, id);
	struct stat status = { 0 };

	stat(path, &status);
	return g_strdup_printf("%s %jd.%09ld", id, (intmax_t)status.st_mtim.tv_sec,
			       status.st_mtim.tv_nsec);
}

GsListing *gs_store_load_listing(const GsStore *store, const char *id, GError **error)
{
	g_autofree char *path = gs_store_listing_path(store, id);

	return gs_listing_load(path, error);
}

GsListing *gs_store_load_listing_head(const GsStore *store, const char *id, GError **error)
{
	g_autofree char *path = gs_store_listing_path(store, id);

	return gs_listing_load_head(path, error);
}

static const GsBlob *look_up(const GsStore *store, const char *sha256, GsCodec codec)
{
	const GsBlob *blob = g_hash_table_lookup(store->root->blobs[codec], sha256);

	return blob ? blob : g_hash_table_lookup(store->pending_blobs[codec], sha256);
}

/* With `any_codec`, `codec` is only a preference. */
GS_MUST_CHECK static const GsBlob *find_blob(GsStore *store, const char *sha256, GsCodec codec,
					     bool any_codec, GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->root->lock);

	if (!gs_store_load_packs(store->root, error))
		return NULL;

	const GsBlob *blob = look_up(store, sha256, codec);

	for (GsCodec other = 0; !blob && any_codec && other < GS_CODEC_COUNT; other++)
		blob = look_up(store, sha256, other);
	if (!blob)
		gs_fail(error, GS_ERROR_DAMAGED, "%s has lost the content %.12s; " GS_REPAIR_ADVICE,
			store->packs_folder, sha256);
	return blob;
}

const GsBlob *gs_store_find_any(GsStore *store, const char *sha256)
{
	return find_blob(store, sha256, GS_GZIP, true, NULL);
}

const GsBlob *gs_store_require_any(GsStore *store, const char *sha256, GError **error)
{
	return find_blob(store, sha256, GS_GZIP, true, error);
}

GPtrArray *gs_store_blobs(GsStore *store, GError **error)
{
	if (!gs_store_load_packs(store, error))
		return NULL;

	GPtrArray *blobs = g_ptr_array_new();

	gs_array_foreach (const GsPack, pack, store->packs)
		g_ptr_array_extend(blobs, pack->blobs, NULL, NULL);
	gs_array_foreach (const GsPack, pack, store->pending_packs)
		g_ptr_array_extend(blobs, pack->blobs, NULL, NULL);
	return blobs;
}

const GsBlob *gs_store_find(GsStore *store, const char *sha256, GsCodec codec, GError **error)
{
	return find_blob(store, sha256, codec, false, error);
}

typedef struct {
	GsSource source;
	GsStore *store;
	const GsBlob *blob;
	uint64_t position;
} BlobSource;

GS_MUST_CHECK static ssize_t blob_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	BlobSource *self = (BlobSource *)source;
	GsStore *store = self->store;
	size_t piece_size = gs_codec_piece_size(self->blob->codec);
	size_t index = self->position / piece_size;
	size_t skip = self->position % piece_size;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock);

	if (self->position >= self->blob->size)
		return 0;
	if (store->cached_blob != self->blob || store->cached_index != index) {
		GBytes *piece = gs_blob_read_piece(self->blob, index, error);

		if (!piece)
			return -1;
		g_bytes_unref(store->cached_piece);
		store->cached_piece = piece;
		store->cached_blob = self->blob;
		store->cached_index = index;
	}
	len = MIN(len, g_bytes_get_size(store->cached_piece) - skip);
	memcpy(buffer, (const char *)g_bytes_get_data(store->cached_piece, NULL) + skip, len);
	self->position += len;
	return len;
}

GBytes *gs_store_read(GsStore *store, const char *sha256, uint64_t offset, size_t len,
		      GError **error)
{
	BlobSource content = {
		{ .read = blob_read }, store, find_blob(store, sha256, GS_GZIP, true, error), offset
	};

	if (!content.blob)
		return NULL;
	len = MIN(len, content.blob->size - MIN(offset, content.blob->size));

	g_autofree char *data = g_malloc(len + 1);

	if (gs_source_read_full(&content.source, data, len, error) < 0)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&data), len);
}

GBytes *gs_store_read_text(GsStore *store, const char *sha256, size_t len, GError **error)
{
	g_mutex_lock(&store->lock);
	g_hash_table_add(store->texts_read, g_strdup(sha256));
	g_mutex_unlock(&store->lock);
	return gs_store_read(store, sha256, 0, len, error);
}

bool gs_store_was_read(const GsStore *store, const char *sha256)
{
	return g_hash_table_contains(store->texts_read, sha256);
}

bool gs_store_recompress(GsStore *store, const GsBlob *blob, GsPackWriter *writer, GError **error)
{
	BlobSource content = { { .read = blob_read }, store, blob, 0 };

	return gs_pack_writer_add(writer, &content.source, blob->size, NULL, NULL, error);
}
