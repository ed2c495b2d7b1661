#include "builder/plan/summary.h"

#include "builder/base/array.h"
#include "builder/recipe/parts.h"

static void component_summary_free(GsComponentSummary *component)
{
	g_hash_table_unref(component->facts);
	g_ptr_array_unref(component->parts);
	g_free(component);
}

GsDownloadSummary *gs_download_summary_new(const char *id, const char *name)
{
	GsDownloadSummary *download = g_new(GsDownloadSummary, 1);

	g_strlcpy(download->id, id, sizeof download->id);
	download->name = g_strdup(name);
	download->components = gs_array_new(component_summary_free);
	return download;
}

void gs_download_summary_add(GsDownloadSummary *download, const GsRecipe *product, GsRole role,
			     GHashTable *facts, GPtrArray *parts, size_t file_count,
			     const char *files_digest)
{
	GsComponentSummary *component = g_new(GsComponentSummary, 1);

	*component = (GsComponentSummary){ .download = download,
					   .index = download->components->len,
					   .product = product,
					   .role = role,
					   .facts = facts,
					   .parts = parts,
					   .file_count = file_count };
	g_strlcpy(component->files_digest, files_digest, sizeof component->files_digest);
	g_ptr_array_add(download->components, component);
}

static void digest_files(const GsComponent *component, char *hex)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();

	g_ptr_array_extend(entries, component->entries, NULL, NULL);
	gs_tree_sort(entries);
	gs_array_foreach (const GsEntry, entry, entries) {
		gs_digest_add_field(digest, entry->path);
		gs_digest_add_field(digest, entry->member ? entry->member->sha256 : entry->link);
		if (entry->generated)
			gs_digest_update(digest, g_bytes_get_data(entry->generated, NULL),
					 g_bytes_get_size(entry->generated));
	}
	gs_digest_finish(digest, hex);
}

GsDownloadSummary *gs_download_summarise(const GPtrArray *components)
{
	const GsListing *listing = ((const GsComponent *)components->pdata[0])->listing;
	GsDownloadSummary *download =
		gs_download_summary_new(listing->id, gs_listing_name(listing));

	gs_array_foreach (const GsComponent, component, components) {
		char files_digest[GS_SHA256_SIZE];

		digest_files(component, files_digest);
		gs_download_summary_add(download, component->product, component->role,
					g_hash_table_ref(component->facts),
					gs_parts_find(component->product, component->entries),
					component->entries->len, files_digest);
	}
	return download;
}

void gs_download_summary_free(GsDownloadSummary *download)
{
	if (!download)
		return;
	g_ptr_array_unref(download->components);
	g_free(download->name);
	g_free(download);
}

static void package_summary_free(GsPackageSummary *package)
{
	g_free(package->name);
	g_free(package->offer);
	g_free(package);
}

GsGroupSummary *gs_group_summary_new(const char *name, const char *version,
				     const char *content_hash)
{
	GsGroupSummary *group = g_new(GsGroupSummary, 1);

	group->name = g_strdup(name);
	group->version = g_strdup(version);
	g_strlcpy(group->content_hash, content_hash, sizeof group->content_hash);
	group->packages = gs_array_new(package_summary_free);
	return group;
}

void gs_group_summary_add(GsGroupSummary *group, const char *package, const char *offer)
{
	GsPackageSummary summary = { g_strdup(package), g_strdup(offer) };

	g_ptr_array_add(group->packages, g_memdup2(&summary, sizeof summary));
}

GsGroupSummary *gs_group_summarise(const GsGroup *group)
{
	GsGroupSummary *summary =
		gs_group_summary_new(group->name, group->version, group->content_hash);

	gs_array_foreach (const GsPackage, package, group->packages[GS_DEB])
		gs_group_summary_add(summary, package->name, package->offer);
	return summary;
}

void gs_group_summary_free(GsGroupSummary *group)
{
	if (!group)
		return;
	g_ptr_array_unref(group->packages);
	g_free(group->name);
	g_free(group->version);
	g_free(group);
}
