/* Deletes from the store what no kept download uses. */
#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/store/store-private.h"

#include <sys/stat.h>

/* Adds to `used` the paths of the listing and of each pack that holds one of its contents. */
GS_MUST_CHECK static bool mark_used(GsStore *store, const char *id, GHashTable *used,
				    GError **error)
{
	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, error);

	if (!listing)
		return false;
	g_hash_table_add(used, gs_store_listing_path(store, id));
	gs_array_foreach (const GsContainer, container, listing->containers)
		gs_array_foreach (const GsMember, member, container->members)
			for (GsCodec codec = 0; codec < GS_CODEC_COUNT; codec++) {
				const GsBlob *blob =
					g_hash_table_lookup(store->blobs[codec], member->sha256);

				if (blob)
					g_hash_table_add(used, g_strdup(blob->pack_path));
			}
	return true;
}

GS_MUST_CHECK static bool remove_unused(const char *folder, GHashTable *used, bool dry_run,
					uint64_t *freed, GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(folder, error);

	if (!names)
		return false;
	gs_array_foreach (const char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status;

		if (g_hash_table_contains(used, path) || stat(path, &status) < 0)
			continue;
		*freed += status.st_size;
		if (!dry_run && !gs_path_remove(path, error))
			return false;
	}
	return true;
}

bool gs_store_prune(GsStore *store, const GPtrArray *kept_ids, bool dry_run, uint64_t *freed,
		    GError **error)
{
	g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	if (!gs_store_load_packs(store, error))
		return false;
	gs_array_foreach (const char, id, kept_ids)
		if (!mark_used(store, id, used, error))
			return false;
	gs_store_unload_packs(store);
	/* Listings go first, so that none outlives its contents. */
	return remove_unused(store->listings_folder, used, dry_run, freed, error) &&
	       remove_unused(store->packs_folder, used, dry_run, freed, error);
}
