#include "builder/store/prune.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/store/pack-rewrite.h"
#include "builder/store/store-private.h"

#include <sys/stat.h>

enum {
	/* A rewrite copies all that stays, so it must free at least this share of the pack. */
	LEAST_GAIN_PERCENT = 5
};

struct GsStorePrune {
	GsStore *store;
	/* The paths to delete, in this order. */
	GPtrArray *unused;
	/* Each GsPackRewrite. */
	GPtrArray *rewrites;
	uint64_t size;
};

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

static uint64_t file_size(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? status.st_size : 0;
}

/* Adds the pack's path to the set `kept`, unless nothing in it is used. */
static void plan_pack(GsStorePrune *prune, const GsPack *pack, GHashTable *used_blobs,
		      GHashTable *kept)
{
	g_autoptr(GsPackRewrite) rewrite = gs_pack_rewrite_new(pack, used_blobs, pack->path);
	uint64_t old_size = file_size(pack->path);

	if (rewrite->to->blobs->len == 0)
		return;
	g_hash_table_add(kept, g_strdup(pack->path));
	if (rewrite->size * 100 > old_size * (100 - LEAST_GAIN_PERCENT))
		return;
	prune->size += old_size - rewrite->size;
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

	*prune = (GsStorePrune){ store, gs_array_new(g_free), gs_array_new(gs_pack_rewrite_free),
				 0 };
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

bool gs_store_prune_run(const GsStorePrune *prune, GError **error)
{
	gs_store_unload_packs(prune->store);
	/* Deleting comes first, since it makes room for the copies. */
	gs_array_foreach (const char, path, prune->unused)
		if (!gs_path_remove(path, error))
			return false;
	/* A new pack is renamed over the old one, so there is always exactly one of them. */
	gs_array_foreach (const GsPackRewrite, rewrite, prune->rewrites)
		if (!gs_pack_rewrite_run(rewrite, error))
			return false;
	return true;
}
