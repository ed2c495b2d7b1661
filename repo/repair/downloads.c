/* Checks that the store still holds every download, and refills it from downloads and packages. */
#include "builder/base/array.h"
#include "builder/package/delta.h"
#include "builder/scan/scan.h"
#include "repo/core/recovery.h"
#include "repo/publish/pool.h"
#include "repo/repair/repair-private.h"

bool gs_scrub_store(GsRepair *self, GError **error)
{
	GsStore *store = gs_repository_store(self->repository);

	if (!gs_store_scrub_packs(store, &self->scrub, error))
		return false;
	gs_array_foreach (const char, id, self->downloads)
		if (!gs_store_scrub_listing(store, id, &self->scrub, error))
			return false;
	return gs_store_scrub_texts(store, &self->scrub, error);
}

/* Returns how many of the download's files the store lacks, or G_MAXUINT if it has no listing. */
static unsigned count_lost(GsStore *store, const char *id)
{
	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, NULL);
	g_autoptr(GPtrArray) lost = listing ? gs_store_lost_members(store, listing) : NULL;

	return lost ? lost->len : G_MAXUINT;
}

/* Tells whether the package has a delta, and the store all that the delta needs. */
static bool can_write_again(const GsRepair *self, const GsBuiltFile *file)
{
	g_autoptr(GBytes) delta =
		gs_recovery_read_delta(gs_repository_transaction(self->repository), file->sha256);
	g_autoptr(GPtrArray) contents = delta ? gs_delta_contents(delta) : NULL;

	gs_array_foreach (const char, sha256, contents)
		if (!gs_store_find_any(gs_repository_store(self->repository), sha256))
			return false;
	return contents != NULL;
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

			if (!can_write_again(self, &package->files[format]) &&
			    !read_package(self, name, error))
				return false;
		}
	}
	return true;
}

/* Tells whether the recipes can read the download. That also has the texts that they read copied.
 */
static bool can_identify(const GsRepair *self, const GsListing *listing)
{
	const GsRecipes *recipes = gs_repository_recipes(self->repository, NULL);
	g_autoptr(GPtrArray) components =
		recipes ? gs_components_identify(recipes, gs_repository_store(self->repository),
						 listing, NULL)
			: NULL;

	return components != NULL;
}

GS_MUST_CHECK static bool refill_from_pool(GsRepair *self, const char *id, GError **error)
{
	GsStore *store = gs_repository_store(self->repository);

	if (count_lost(store, id) > 0)
		gs_array_foreach (const GsBuild, build, self->builds)
			if (gs_strings_contain(build->downloads, id) &&
			    !read_build(self, build, error))
				return false;

	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, NULL);

	if (listing)
		can_identify(self, listing);
	return gs_store_copy_texts(store, error);
}

bool gs_refill_store(GsRepair *self, char *const *paths, GError **error)
{
	GsStore *store = gs_repository_store(self->repository);
	g_autofree unsigned *lost = g_new(unsigned, self->downloads->len + 1);

	for (unsigned i = 0; i < self->downloads->len; i++)
		lost[i] = count_lost(store, self->downloads->pdata[i]);
	if (*paths && !read_downloads(self, paths, error))
		return false;
	gs_array_foreach (const char, id, self->downloads)
		if (!refill_from_pool(self, id, error))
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
	return true;
}

/* Tells whether the download has packages, and the store can give each of them again. */
static bool has_all_packages(const GsRepair *self, const char *id)
{
	bool has_any = false;

	gs_array_foreach (const GsBuild, build, self->builds) {
		if (!gs_strings_contain(build->downloads, id))
			continue;
		has_any = true;
		gs_array_foreach (const GsBuiltPackage, package, build->packages)
			if (!can_write_again(self, &package->files[GS_DEB]) ||
			    !can_write_again(self, &package->files[GS_RPM]))
				return false;
	}
	return has_any;
}

/* Without its listing, a download is known only by its digest and by what it gave. */
static char *describe_unlisted(const GsRepair *self, const char *id)
{
	g_autoptr(GPtrArray) groups = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, gs_repository_records(self->repository)->builds) {
		g_autofree char *group = gs_build_group(build);

		if (gs_strings_contain(build->downloads, id))
			gs_strings_add(groups, group);
	}
	g_autofree char *names = gs_strings_join(groups, ", ");

	return g_strdup_printf("the download %s%s (SHA-256 %s)", *names ? "of " : "that waits",
			       names, id);
}

static void check_download(GsRepair *self, const char *id)
{
	GsStore *store = gs_repository_store(self->repository);
	g_autoptr(GsListing) listing = gs_store_load_listing(store, id, NULL);
	g_autoptr(GPtrArray) lost = listing ? gs_store_lost_members(store, listing) : NULL;

	if (!listing)
		g_ptr_array_add(self->damage->wanted_downloads, describe_unlisted(self, id));
	if (!lost || lost->len == 0)
		return;

	const char *name = gs_listing_name(listing);
	g_autofree char *problem =
		g_strdup_printf("it lacks %u of the files of %s", lost->len, name);

	/* A lab that no longer has the download must still be able to pass. */
	if (has_all_packages(self, id) && can_identify(self, listing)) {
		gs_progress_notice(self->scrub.options.progress,
				   "store: %s; no package holds them, but a later recipe might. "
				   "`gpu-stack verify --repair` takes them from that download",
				   problem);
		return;
	}
	gs_scrub_note(&self->scrub, "store", problem);
	g_ptr_array_add(self->damage->wanted_downloads,
			g_strdup_printf("%s (SHA-256 %s)", name, id));
}

void gs_check_downloads(GsRepair *self)
{
	g_autoptr(GPtrArray) blobs = gs_store_blobs(gs_repository_store(self->repository), NULL);

	/* While a pack's index is damaged, which was noted, nothing can be looked up. */
	gs_array_foreach (const char, id, blobs ? self->downloads : NULL)
		check_download(self, id);
}
