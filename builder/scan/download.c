#include "builder/scan/download.h"

#include "builder/base/array.h"

static void download_free(GsDownload *download)
{
	g_clear_pointer(&download->components, g_ptr_array_unref);
	gs_listing_free(download->listing);
	g_free(download->skipped);
	g_free(download->path);
	g_free(download);
}

GPtrArray *gs_downloads_new(void)
{
	return gs_array_new(download_free);
}

GsDownload *gs_downloads_add(GPtrArray *downloads, const char *path)
{
	GsDownload *download = g_new0(GsDownload, 1);

	download->path = g_strdup(path);
	g_ptr_array_add(downloads, download);
	return download;
}

bool gs_download_identify(GsDownload *download, const GsListing *listing, const GsRecipes *recipes,
			  GsStore *store, GError **error)
{
	g_autoptr(GPtrArray) components = gs_components_identify(recipes, store, listing, error);

	if (!components)
		return false;

	const char *reason = gs_components_reason_to_skip(components);

	if (reason)
		return gs_fail(error, GS_ERROR_UNWANTED, "%s", reason);
	g_clear_pointer(&download->components, g_ptr_array_unref);
	download->components = g_steal_pointer(&components);
	return true;
}

bool gs_downloads_keep(const GPtrArray *downloads, GsStore *store, GError **error)
{
	g_autoptr(GPtrArray) listings = g_ptr_array_new();

	gs_array_foreach (const GsDownload, download, downloads)
		if (download->listing)
			g_ptr_array_add(listings, download->listing);
	return listings->len == 0 || gs_store_keep_listings(store, listings, error);
}

GPtrArray *gs_downloads_ids(const GPtrArray *downloads)
{
	GPtrArray *ids = gs_array_new(g_free);

	gs_array_foreach (const GsDownload, download, downloads)
		if (!download->skipped)
			gs_strings_add(ids, download->id);
	return ids;
}
