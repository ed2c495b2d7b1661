#include "repo/transfer/bundle.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/text.h"
#include "repo/core/dates.h"
#include "repo/core/public-packages.h"
#include "repo/transfer/bundle-needs.h"
#include "repo/transfer/bundle-tar.h"

#include <sys/stat.h>

#define TOP_FOLDER "gpu-repo"

typedef struct {
	GsRepository *repository;
	/* NULL when the bundle holds the whole repository. */
	const GsSubset *subset;
	const GsManifest *manifest;
	GsTar *tar;
} Bundle;

/* Returns the absolute path of a file of public/. A subset's own version comes first. */
static char *locate(const Bundle *self, const char *name)
{
	g_autofree char *path = g_strconcat("public/", name, NULL);

	if (self->subset && gs_transaction_is_staged(self->subset->transaction, path))
		return gs_transaction_locate(self->subset->transaction, path);
	return gs_repository_public_path(self->repository, name);
}

GS_MUST_CHECK static bool add_data(const Bundle *self, const char *name, const void *data,
				   size_t len, GError **error)
{
	g_autoptr(GsSource) source = gs_source_new_memory(data, len);
	char sha256[GS_SHA256_SIZE];

	return gs_tar_add_file(self->tar, name, source, len, sha256, error);
}

GS_MUST_CHECK static bool add_manifest(const Bundle *self, GError **error)
{
	GBytes *made = self->subset ? self->subset->signed_manifest : NULL;
	g_autofree char *path = locate(self, GS_MANIFEST_NAME);
	g_autofree char *text = NULL;
	size_t len;

	if (made)
		return add_data(self, GS_MANIFEST_NAME, g_bytes_get_data(made, NULL),
				g_bytes_get_size(made), error);
	return g_file_get_contents(path, &text, &len, error) &&
	       add_data(self, GS_MANIFEST_NAME, text, len, error);
}

GS_MUST_CHECK static bool add_file(const Bundle *self, const char *name, const GsPublicFile *file,
				   GError **error)
{
	g_autofree char *path = locate(self, file->path);
	g_autoptr(GsSource) source = gs_source_new_file(path, 0, error);
	char sha256[GS_SHA256_SIZE];

	if (!source || !gs_tar_add_file(self->tar, name, source, file->size, sha256, error))
		return false;
	return g_str_equal(sha256, file->sha256) ||
	       gs_fail(error, GS_ERROR_DAMAGED, "%s was changed; " GS_REPAIR_ADVICE, path);
}

/* `folder` ends in a slash, and `up` leads from one of its subfolders to the top. */
GS_MUST_CHECK static bool add_pool_links(const Bundle *self, const char *folder, const char *up,
					 GError **error)
{
	static const char *const pools[] = { "deb/pool", "rpm/packages" };

	for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
		g_autofree char *name = g_strconcat(folder, pools[i], NULL);
		g_autofree char *target = g_strconcat(up, pools[i], NULL);

		if (!gs_tar_add_link(self->tar, name, target, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static bool add_channel(const Bundle *self, GsChannel channel, GError **error)
{
	const char *folder = gs_channel_folders[channel];
	g_autoptr(GPtrArray) indexes =
		gs_manifest_indexes(self->manifest, self->manifest->channels[channel]);

	gs_array_foreach (const GsPublicFile, file, indexes) {
		g_autofree char *name = g_strconcat(folder, gs_public_file_inner_path(file), NULL);

		if (!add_file(self, name, file, error))
			return false;
	}
	return indexes->len == 0 || !*folder || add_pool_links(self, folder, "../../", error);
}

/* Adds what the manifest only implies, so that clients can use the unpacked bundle directly. */
GS_MUST_CHECK static bool add_links_and_channels(const Bundle *self, GError **error)
{
	g_autoptr(GArray) snapshots = gs_manifest_snapshots(self->manifest);

	for (size_t i = 0; i < snapshots->len; i++) {
		g_autofree char *folder =
			g_strdup_printf("snapshots/%u/", g_array_index(snapshots, unsigned, i));

		if (!add_pool_links(self, folder, "../../../", error))
			return false;
	}
	gs_array_foreach (const GsSnapshotName, name, self->manifest->names) {
		g_autofree char *link_name = g_strconcat("snapshots/", name->name, NULL);
		g_autofree char *target = g_strdup_printf("%u", name->snapshot);

		if (!gs_tar_add_link(self->tar, link_name, target, error))
			return false;
	}
	return add_channel(self, GS_STABLE, error) && add_channel(self, GS_TESTING, error);
}

/*
 * Returns the files that the receiver lacks. A receiver of full bundles has every package published
 * up to the snapshot `since`; a receiver of subsets has only that snapshot's.
 */
GS_MUST_CHECK static GPtrArray *files_to_include(const Bundle *self, unsigned since, GError **error)
{
	g_autoptr(GPtrArray) files = gs_manifest_files(self->manifest);
	g_autoptr(GPtrArray) earlier = NULL;
	g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);

	if (since) {
		earlier = gs_public_files(self->repository, since, true, error);
		if (!earlier)
			return NULL;
	}

	GPtrArray *included = g_ptr_array_new();

	gs_array_foreach (GsPublicFile, file, earlier)
		g_hash_table_add(held, file->path);
	gs_array_foreach (GsPublicFile, file, files) {
		bool is_held = self->subset ? g_hash_table_contains(held, file->path)
					    : file->snapshot <= since;

		if (file->kind != GS_PUBLIC_PACKAGE || !is_held)
			g_ptr_array_add(included, file);
	}
	return included;
}

GS_MUST_CHECK static bool add_files(const Bundle *self, const GPtrArray *files, GError **error)
{
	GsProgress *progress = gs_repository_progress(self->repository);
	uint64_t total = 0;
	bool added = true;

	gs_array_foreach (const GsPublicFile, file, files)
		total += file->size;
	gs_progress_step(progress, "Writing the bundle", total);
	gs_array_foreach (const GsPublicFile, file, files) {
		added = added && add_file(self, file->path, file, error);
		gs_progress_advance(progress, file->size);
	}
	gs_progress_step(progress, NULL, 0);
	return added;
}

GS_MUST_CHECK static bool write_tar(Bundle *self, const char *path, const GPtrArray *files,
				    GsBundleResult *result, GError **error)
{
	g_autoptr(GsTar) tar =
		gs_tar_new(path, TOP_FOLDER, gs_repository_options(self->repository)->time, error);

	if (!tar)
		return false;
	self->tar = tar;
	/* The manifest comes first, so that an import can check each file as it goes by. */
	return add_manifest(self, error) &&
	       add_data(self, "NEEDS.txt", result->needs, strlen(result->needs), error) &&
	       add_files(self, files, error) && add_links_and_channels(self, error) &&
	       gs_tar_finish(tar, result->sha256, &result->size, error);
}

bool gs_bundle_write(GsRepository *repository, const GsBundleOptions *options,
		     GsBundleResult *result, GError **error)
{
	Bundle self = { .repository = repository, .manifest = gs_repository_manifest(repository) };
	g_autoptr(GsSubset) subset = NULL;

	if (!gs_repository_require_published(repository, error) ||
	    !gs_dates_check_published(repository, error))
		return false;
	if (options->subset) {
		subset = gs_subset_new(repository, options->subset, error);
		if (!subset)
			return false;
		self.subset = subset;
		self.manifest = subset->manifest;
	}
	g_autoptr(GPtrArray) files = files_to_include(&self, options->since, error);

	if (!files)
		return false;
	result->needs = gs_bundle_needs(repository, subset, error);
	if (!result->needs)
		return false;
	gs_array_foreach (const GsPublicFile, file, files) {
		result->packages += file->kind == GS_PUBLIC_PACKAGE;
		result->size += file->size;
	}
	if (gs_repository_options(repository)->dry_run)
		return true;
	return write_tar(&self, options->path, files, result, error);
}
