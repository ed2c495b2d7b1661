#include "repo/transfer/bundle.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/template.h"
#include "repo/check/resolver.h"
#include "repo/core/public-reader.h"
#include "repo/transfer/bundle-subset.h"
#include "repo/transfer/bundle-tar.h"

#include <sys/stat.h>

#define TOP_FOLDER "gpu-repo"

typedef struct {
	GsRepository *repository;
	/* NULL for the whole repository. */
	const GsSubset *subset;
	const GsManifest *manifest;
	GsTar *tar;
} Bundle;

static char *locate(const Bundle *self, const char *name)
{
	g_autofree char *place = g_strconcat("public/", name, NULL);

	return self->subset && gs_transaction_is_staged(self->subset->transaction, place)
		       ? gs_transaction_locate(self->subset->transaction, place)
		       : gs_repository_public_path(self->repository, name);
}

static bool add_data(const Bundle *self, const char *name, const void *data, size_t len,
		     GError **error)
{
	g_autoptr(GsSource) source = gs_source_new_memory(data, len);
	char sha256[GS_SHA256_SIZE];

	return gs_tar_add_file(self->tar, name, source, len, sha256, error);
}

static bool add_manifest(const Bundle *self, GError **error)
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

static bool add_file(const Bundle *self, const char *name, const GsPublicFile *file, GError **error)
{
	g_autofree char *path = locate(self, file->path);
	g_autoptr(GsSource) source = gs_source_new_file(path, 0, error);
	char sha256[GS_SHA256_SIZE];

	return source && gs_tar_add_file(self->tar, name, source, file->size, sha256, error) &&
	       (g_str_equal(sha256, file->sha256) ||
		gs_fail(error, GS_ERROR_FAILED, "%s was changed; see `gpu-stack verify`", path));
}

/* `folder` ends in a slash, and `up` leads from one of its subfolders to the top. */
static bool add_pool_links(const Bundle *self, const char *folder, const char *up, GError **error)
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

static bool add_channel(const Bundle *self, GsChannel channel, GError **error)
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

/* What makes the unpacked bundle a repository that clients can use as it lies. */
static bool add_views(const Bundle *self, GError **error)
{
	g_autoptr(GArray) snapshots = gs_manifest_snapshots(self->manifest);

	for (size_t i = 0; i < snapshots->len; i++) {
		g_autofree char *folder =
			g_strdup_printf("snapshots/%u/", g_array_index(snapshots, unsigned, i));

		if (!add_pool_links(self, folder, "../../../", error))
			return false;
	}
	gs_array_foreach (const GsSnapshotName, name, self->manifest->names) {
		g_autofree char *place = g_strconcat("snapshots/", name->name, NULL);
		g_autofree char *target = g_strdup_printf("%u", name->snapshot);

		if (!gs_tar_add_link(self->tar, place, target, error))
			return false;
	}
	return add_channel(self, GS_STABLE, error) && add_channel(self, GS_TESTING, error);
}

static bool add_needs(const Bundle *self, GsFormat format, GHashTable *facts, GError **error)
{
	const unsigned *channels = self->manifest->channels;
	unsigned snapshot = channels[GS_STABLE] ? channels[GS_STABLE] : channels[GS_TESTING];
	const GsIndexFragments *fragments = self->subset ? self->subset->fragments : NULL;
	g_autofree char *index =
		!fragments	   ? gs_public_index(self->repository, snapshot, format, error)
		: format == GS_DEB ? g_strdup(fragments->texts[GS_APT_PACKAGES]->str)
				   : gs_fragments_xml(fragments, GS_YUM_PRIMARY);
	g_autoptr(GPtrArray) needs =
		index ? gs_resolver_outside_needs(index, format == GS_DEB, error) : NULL;

	if (!needs)
		return false;

	g_autofree char *joined = gs_strings_join(needs, ", ");

	gs_facts_set(facts, gs_format_names[format], joined);
	return true;
}

static char *describe_needs(const Bundle *self, GError **error)
{
	const GsSpecs *specs = gs_repository_specs(self->repository, error);
	g_autoptr(GHashTable) facts = gs_facts_new();

	return specs && add_needs(self, GS_DEB, facts, error) &&
			       add_needs(self, GS_RPM, facts, error)
		       ? gs_template_render(specs, "web/bundle-needs.txt", facts, error)
		       : NULL;
}

/* A whole replica has every package published up to then, an excerpt only that snapshot's. */
static GPtrArray *files_to_carry(const Bundle *self, unsigned since, GError **error)
{
	g_autoptr(GPtrArray) files = gs_manifest_files(self->manifest);
	g_autoptr(GPtrArray) earlier =
		since ? gs_public_files(self->repository, since, true, error) : NULL;
	g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);

	if (since && !earlier)
		return NULL;

	GPtrArray *carried = g_ptr_array_new();

	gs_array_foreach (GsPublicFile, file, earlier)
		g_hash_table_add(held, file->path);
	gs_array_foreach (GsPublicFile, file, files) {
		bool is_held = self->subset ? g_hash_table_contains(held, file->path)
					    : file->snapshot <= since;

		if (file->kind != GS_PUBLIC_PACKAGE || !is_held)
			g_ptr_array_add(carried, file);
	}
	return carried;
}

static bool add_files(const Bundle *self, const GPtrArray *files, GError **error)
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

bool gs_bundle_write(GsRepository *repository, const GsBundleOptions *options, GsBundled *bundled,
		     GError **error)
{
	if (!gs_repository_require_published(repository, error))
		return false;

	g_autoptr(GsSubset) subset =
		options->is_subset
			? gs_subset_new(repository, options->channel, options->stacks, error)
			: NULL;
	Bundle self = { repository, subset,
			subset ? subset->manifest : gs_repository_manifest(repository), NULL };
	g_autoptr(GPtrArray) files =
		subset || !options->is_subset ? files_to_carry(&self, options->since, error) : NULL;

	bundled->needs = files ? describe_needs(&self, error) : NULL;
	if (!bundled->needs)
		return false;
	gs_array_foreach (const GsPublicFile, file, files) {
		bundled->packages += file->kind == GS_PUBLIC_PACKAGE;
		bundled->size += file->size;
	}
	if (gs_repository_options(repository)->dry_run)
		return true;

	g_autoptr(GsTar) tar = gs_tar_new(options->path, TOP_FOLDER,
					  gs_repository_options(repository)->time, error);

	self.tar = tar;
	return tar && add_manifest(&self, error) &&
	       add_data(&self, "NEEDS.txt", bundled->needs, strlen(bundled->needs), error) &&
	       add_files(&self, files, error) && add_views(&self, error) &&
	       gs_tar_finish(tar, bundled->sha256, &bundled->size, error);
}
