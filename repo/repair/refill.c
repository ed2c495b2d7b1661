/* Puts back what the store has lost, from downloads and from the packages in the pool. */
#include "builder/base/array.h"
#include "builder/scan/scan.h"
#include "repo/publish/pool.h"
#include "repo/repair/repair-private.h"

/* Returns how many of the download's files the store lacks, or G_MAXUINT if it has no listing. */
static unsigned count_lost(GsStore *store, const char *id)
{
	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, NULL);
	g_autoptr(GPtrArray) lost = listing ? gs_store_lost_members(store, listing) : NULL;

	return lost ? lost->len : G_MAXUINT;
}

GS_MUST_CHECK static bool read_downloads(GsRepair *self, char *const *paths, GError **error)
{
	const GsScanner scanner = { .recipes = gs_repository_recipes(self->repository, error),
				    .store = gs_repository_store(self->repository),
				    .options = self->scrub.options,
				    .renews_listings = true };
	g_autoptr(GPtrArray) downloads =
		scanner.recipes ? gs_scan_paths(&scanner, paths, error) : NULL;
	bool has_any = false;

	gs_array_foreach (const GsDownload, download, downloads) {
		if (!download->listing || !gs_strings_contain(self->downloads, download->id))
			continue;
		has_any = true;
		if (!gs_store_keep(scanner.store, download->listing, error))
			return false;
	}
	if (downloads && !has_any)
		gs_progress_notice(self->scrub.options.progress,
				   "no snapshot was made from any of these downloads");
	return downloads != NULL;
}

/* A package is read like a download. One that is damaged fails its own checks, and adds nothing. */
GS_MUST_CHECK static bool read_package(GsRepair *self, const char *name, GError **error)
{
	GsStore *store = gs_repository_store(self->repository);
	g_autofree char *path = gs_repository_public_path(self->repository, name);
	g_autoptr(GsNestingPatterns) none = gs_nesting_patterns_new();
	g_autoptr(GError) cause = NULL;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return true;

	g_autoptr(GsListing) listing =
		gs_store_import(store, path, none, &self->scrub.options, &cause);

	if (!g_error_matches(cause, GS_ERROR, GS_ERROR_IO))
		return gs_store_keep(store, NULL, error);
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

GS_MUST_CHECK static bool read_build(GsRepair *self, const GsBuild *build, GError **error)
{
	gs_array_foreach (const GsBuiltPackage, package, build->packages) {
		for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++) {
			g_autofree char *name = gs_pool_path(build, package, format);

			if (!gs_can_write_again(self, &package->files[format]) &&
			    !read_package(self, name, error))
				return false;
		}
	}
	return true;
}

GS_MUST_CHECK static bool read_builds_of(GsRepair *self, const char *id, GError **error)
{
	gs_array_foreach (const GsBuild, build, self->builds)
		if (gs_strings_contain(build->downloads, id) && !read_build(self, build, error))
			return false;
	return true;
}

bool gs_refill_store(GsRepair *self, char *const *paths, GError **error)
{
	GsStore *store = gs_repository_store(self->repository);
	g_autofree unsigned *lost = g_new0(unsigned, self->downloads->len + 1);

	for (unsigned i = 0; i < self->downloads->len; i++)
		lost[i] = count_lost(store, self->downloads->pdata[i]);
	if (*paths && !read_downloads(self, paths, error))
		return false;
	for (unsigned i = 0; i < self->downloads->len; i++)
		if (lost[i] > 0 && !read_builds_of(self, self->downloads->pdata[i], error))
			return false;
	for (unsigned i = 0; i < self->downloads->len; i++) {
		if (lost[i] == 0 || count_lost(store, self->downloads->pdata[i]) == lost[i])
			continue;

		g_autoptr(GsListing) listing =
			gs_store_load_listing(store, self->downloads->pdata[i], NULL);
		g_autofree char *problem =
			g_strdup_printf("it lacked files of %s", gs_listing_name(listing));

		gs_scrub_note(&self->scrub, "store", problem);
	}
	/* Planning reads the texts that are to have a copy. */
	g_hash_table_unref(gs_contents_in_use(self));
	return gs_store_copy_texts(store, error);
}
