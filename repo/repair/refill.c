/* Puts back what the store has lost, from downloads and from the packages in the pool. */
#include "builder/base/array.h"
#include "builder/scan/scan.h"
#include "repo/index/as-is-reader.h"
#include "repo/repair/repair-private.h"

/* Returns how many of the download's files the store lacks, or G_MAXUINT if it has no listing. */
static unsigned count_lost(GsStore *store, const char *id)
{
	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, NULL);
	g_autoptr(GPtrArray) lost = listing ? gs_store_lost_members(store, listing) : NULL;

	return lost ? lost->len : G_MAXUINT;
}

/* Keeps what the snapshots were made from, and sets *has_any if there is any. */
GS_MUST_CHECK static bool read_paths(GsRepair *self, char *const *paths, bool as_is, bool *has_any,
				     GError **error)
{
	const GsScanner scanner = { .recipes = gs_repository_recipes(self->repository, error),
				    .store = gs_repository_store(self->repository),
				    .options = self->scrub.options,
				    .renews_listings = true,
				    .import_as_is = as_is ? gs_as_is_import : NULL };
	g_autoptr(GPtrArray) downloads =
		scanner.recipes ? gs_scan_paths(&scanner, paths, error) : NULL;
	g_autoptr(GPtrArray) listings = g_ptr_array_new();

	gs_array_foreach (const GsDownload, download, downloads)
		if (download->listing && gs_strings_contain(self->downloads, download->id))
			g_ptr_array_add(listings, download->listing);
	if (listings->len == 0)
		return downloads != NULL;
	*has_any = true;
	return gs_store_keep_listings(scanner.store, listings, error);
}

/* Sets *is_used if the path is or holds an as-is package of a snapshot. Others are no error. */
GS_MUST_CHECK static bool read_as_is(GsRepair *self, char *path, bool *is_used, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (read_paths(self, (char *[]){ path, NULL }, true, is_used, &cause) ||
	    !gs_error_is_io(cause))
		return true;
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

GS_MUST_CHECK static bool read_downloads(GsRepair *self, char *const *paths, GError **error)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	bool has_as_is = false, has_any = false;

	gs_array_foreach (const char, id, self->downloads)
		has_as_is |= gs_id_is_as_is(id);
	for (; *paths; paths++) {
		bool is_used = false;

		if (has_as_is && !read_as_is(self, *paths, &is_used, error))
			return false;
		has_any |= is_used;
		if (!is_used || g_file_test(*paths, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(others, *paths);
	}
	g_ptr_array_add(others, NULL);
	if (!read_paths(self, (char **)others->pdata, false, &has_any, error))
		return false;
	if (!has_any)
		gs_progress_notice(self->scrub.options.progress,
				   "no snapshot was made from any of these downloads");
	return true;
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

	gs_listing_free(gs_store_import(store, path, none, &self->scrub.options, &cause));
	if (!gs_error_is_io(cause))
		return gs_store_keep(store, error);
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

GS_MUST_CHECK static bool read_build(GsRepair *self, const GsBuild *build, GError **error)
{
	if (gs_build_is_as_is(build)) {
		g_autofree char *path =
			gs_repository_public_path(self->repository, build->as_is_path);
		bool is_used = false;

		return !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
		       read_as_is(self, path, &is_used, error);
	}
	gs_array_foreach (const GsBuiltPackage, package, build->packages) {
		for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++) {
			g_autofree char *name = gs_build_path(build, package, format);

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
