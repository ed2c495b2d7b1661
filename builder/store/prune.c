#include "builder/store/prune.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/store/store-private.h"

#include <sys/stat.h>

enum {
	/* A rewrite copies all that stays, so it must free at least this share of the pack. */
	LEAST_GAIN_PERCENT = 5
};

/* The smaller pack that is to take the place of an old one. */
typedef struct {
	/* The old pack, with only the blobs that stay. */
	GsPack *pack;
	/* The new pack's index, which starts where its pieces end. */
	GString *index;
	uint64_t end;
} Rewrite;

struct GsStorePrune {
	GsStore *store;
	/* The paths to delete, in this order. */
	GPtrArray *unused;
	/* Each Rewrite. */
	GPtrArray *rewrites;
	uint64_t size;
};

static void rewrite_free(Rewrite *rewrite)
{
	gs_pack_free(rewrite->pack);
	g_string_free(rewrite->index, TRUE);
	g_free(rewrite);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewrite, rewrite_free)

void gs_store_prune_free(GsStorePrune *prune)
{
	if (!prune)
		return;
	g_ptr_array_unref(prune->unused);
	g_ptr_array_unref(prune->rewrites);
	g_free(prune);
}

static void mark_content(const GsStore *store, const char *sha256, GHashTable *blobs,
			 GHashTable *paths)
{
	for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++) {
		GsBlob *blob = g_hash_table_lookup(store->blobs[codec], sha256);

		if (blob)
			g_hash_table_add(blobs, blob);
	}
	if (store->text_copies_folder)
		g_hash_table_add(paths, g_build_filename(store->text_copies_folder, sha256, NULL));
}

/* Adds to the sets the listing, its contents in every codec that the store has, and the copies. */
GS_MUST_CHECK static bool mark_used(const GsStore *store, const char *id, GHashTable *blobs,
				    GHashTable *paths, GError **error)
{
	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, error);

	if (!listing)
		return false;
	g_hash_table_add(paths, gs_store_listing_path(store, id));
	if (store->listing_copies_folder)
		g_hash_table_add(paths, gs_store_listing_copy_path(store, id));
	gs_array_foreach (const GsContainer, container, listing->containers)
		gs_array_foreach (const GsMember, member, container->members)
			mark_content(store, member->sha256, blobs, paths);
	return true;
}

static void add_blob(GsPack *pack, const GsBlob *blob, uint64_t offset)
{
	GsBlob *copy = g_memdup2(blob, sizeof *blob);

	copy->pieces = g_array_ref(blob->pieces);
	copy->pack_path = pack->path;
	copy->offset = offset;
	g_ptr_array_add(pack->blobs, copy);
}

static Rewrite *rewrite_new(const GsPack *old, GHashTable *used_blobs)
{
	g_autoptr(GsPack) smaller = gs_pack_new(old->path, old->codec);
	Rewrite *rewrite = g_new(Rewrite, 1);

	*rewrite = (Rewrite){ .pack = gs_pack_new(old->path, old->codec) };
	gs_array_foreach (const GsBlob, blob, old->blobs) {
		if (!g_hash_table_contains(used_blobs, blob))
			continue;
		add_blob(rewrite->pack, blob, blob->offset);
		add_blob(smaller, blob, rewrite->end);
		rewrite->end += gs_blob_extent(blob);
	}
	rewrite->index = gs_pack_index(smaller, rewrite->end);
	return rewrite;
}

static uint64_t file_size(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? status.st_size : 0;
}

/* Adds the pack's path to the set `kept`, unless nothing in it is used. */
static void plan_pack(GsStorePrune *prune, const GsPack *pack, GHashTable *used_blobs,
		      GHashTable *kept)
{
	g_autoptr(Rewrite) rewrite = rewrite_new(pack, used_blobs);
	uint64_t old_size = file_size(pack->path), new_size = rewrite->end + rewrite->index->len;

	if (rewrite->pack->blobs->len == 0)
		return;
	g_hash_table_add(kept, g_strdup(pack->path));
	if (new_size * 100 > old_size * (100 - LEAST_GAIN_PERCENT))
		return;
	prune->size += old_size - new_size;
	g_ptr_array_add(prune->rewrites, g_steal_pointer(&rewrite));
}

GS_MUST_CHECK static bool list_unused(GsStorePrune *prune, const char *folder, GHashTable *kept,
				      GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(folder, error);

	gs_array_foreach (const char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_hash_table_contains(kept, path))
			continue;
		prune->size += file_size(path);
		g_ptr_array_add(prune->unused, g_steal_pointer(&path));
	}
	return names != NULL;
}

GsStorePrune *gs_store_prune_plan(GsStore *store, const GPtrArray *kept_ids, GError **error)
{
	g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) used_blobs = g_hash_table_new(NULL, NULL);
	g_autoptr(GsStorePrune) prune = g_new(GsStorePrune, 1);

	*prune = (GsStorePrune){ store, gs_array_new(g_free), gs_array_new(rewrite_free), 0 };
	if (!gs_store_load_packs(store, error))
		return NULL;
	gs_array_foreach (const char, id, kept_ids)
		if (!mark_used(store, id, used_blobs, kept, error))
			return NULL;
	gs_array_foreach (const GsPack, pack, store->packs)
		plan_pack(prune, pack, used_blobs, kept);
	/* Listings go first, so that none outlives its contents. */
	if (!list_unused(prune, store->listings_folder, kept, error) ||
	    !list_unused(prune, store->packs_folder, kept, error))
		return NULL;
	if (store->text_copies_folder &&
	    (!list_unused(prune, store->listing_copies_folder, kept, error) ||
	     !list_unused(prune, store->text_copies_folder, kept, error)))
		return NULL;
	return g_steal_pointer(&prune);
}

uint64_t gs_store_prune_size(const GsStorePrune *prune)
{
	return prune->size;
}

/* The new pack is renamed over the old one, so there is always exactly one of them. */
GS_MUST_CHECK static bool rewrite_pack(const Rewrite *rewrite, GError **error)
{
	g_autoptr(GsSink) sink = gs_sink_new_atomic_file(rewrite->pack->path, error);

	if (!sink)
		return false;
	gs_array_foreach (const GsBlob, blob, rewrite->pack->blobs)
		if (!gs_blob_copy(blob, sink, error))
			return false;
	return gs_sink_write(sink, rewrite->index->str, rewrite->index->len, error) &&
	       gs_sink_finish(sink, error);
}

bool gs_store_prune_run(const GsStorePrune *prune, GError **error)
{
	gs_store_unload_packs(prune->store);
	/* Deleting comes first, since it makes room for the copies. */
	gs_array_foreach (const char, path, prune->unused)
		if (!gs_path_remove(path, error))
			return false;
	gs_array_foreach (const Rewrite, rewrite, prune->rewrites)
		if (!rewrite_pack(rewrite, error))
			return false;
	return true;
}
