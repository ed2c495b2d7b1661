#include "builder/plan/downloads.h"

#include "builder/base/array.h"

struct GsPlanDownloads {
	const GsRecipes *recipes;
	GsStore *store;
	GsPlanCache *cache;
	/* Each GsDownloadSummary, and the GsComponentSummary of them all. */
	GPtrArray *summaries;
	GPtrArray *component_summaries;
	/* The arrays of GsComponent that are loaded, by GsDownloadSummary, and their GsListing. */
	GHashTable *components;
	GPtrArray *listings;
};

GsPlanDownloads *gs_plan_downloads_new(const GsRecipes *recipes, GsStore *store, GsPlanCache *cache)
{
	GsPlanDownloads *downloads = g_new(GsPlanDownloads, 1);

	*downloads = (GsPlanDownloads){
		.recipes = recipes,
		.store = store,
		.cache = cache,
		.summaries = gs_array_new(gs_download_summary_free),
		.component_summaries = g_ptr_array_new(),
		.components =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.listings = gs_array_new(gs_listing_free),
	};
	return downloads;
}

void gs_plan_downloads_free(GsPlanDownloads *downloads)
{
	if (!downloads)
		return;
	g_ptr_array_unref(downloads->component_summaries);
	g_ptr_array_unref(downloads->summaries);
	g_hash_table_unref(downloads->components);
	g_ptr_array_unref(downloads->listings);
	g_free(downloads);
}

GS_MUST_CHECK static GPtrArray *load_components(GsPlanDownloads *downloads, const char *id,
						GError **error)
{
	GsListing *listing = gs_store_load_listing(downloads->store, id, error);

	if (!listing)
		return NULL;
	g_ptr_array_add(downloads->listings, listing);

	GPtrArray *components =
		gs_components_identify(downloads->recipes, downloads->store, listing, error);

	if (!components)
		gs_fail_in(error, "%s", gs_listing_name(listing));
	return components;
}

static void take_summary(GsPlanDownloads *downloads, GsDownloadSummary *summary)
{
	g_ptr_array_add(downloads->summaries, summary);
	g_ptr_array_extend(downloads->component_summaries, summary->components, NULL, NULL);
}

const GsDownloadSummary *gs_plan_downloads_add_loaded(GsPlanDownloads *downloads,
						      GPtrArray *components)
{
	GsDownloadSummary *summary = gs_download_summarise(components);

	g_hash_table_insert(downloads->components, summary, g_ptr_array_ref(components));
	take_summary(downloads, summary);
	return summary;
}

bool gs_plan_downloads_add_stored(GsPlanDownloads *downloads, const char *id, GError **error)
{
	g_autofree char *key = gs_store_listing_stamp(downloads->store, id);
	GsDownloadSummary *cached = gs_plan_cache_find_download(downloads->cache, key);

	if (cached) {
		take_summary(downloads, cached);
		return true;
	}

	g_autoptr(GPtrArray) components = load_components(downloads, id, error);

	if (!components)
		return false;
	gs_plan_cache_add_download(downloads->cache, key,
				   gs_plan_downloads_add_loaded(downloads, components));
	return true;
}

const GPtrArray *gs_plan_downloads_summaries(const GsPlanDownloads *downloads)
{
	return downloads->component_summaries;
}

const GsComponent *gs_plan_downloads_load(GsPlanDownloads *downloads,
					  const GsComponentSummary *summary, GError **error)
{
	GPtrArray *components = g_hash_table_lookup(downloads->components, summary->download);

	if (!components) {
		components = load_components(downloads, summary->download->id, error);
		if (!components)
			return NULL;
		g_hash_table_insert(downloads->components, (void *)summary->download, components);
	}

	const GsComponent *component = gs_array_at(components, summary->index);

	if (!component || component->product != summary->product) {
		gs_fail(error, GS_ERROR_FAILED,
			"%s is not what store/plans.json says; delete that file",
			summary->download->name);
		return NULL;
	}
	return component;
}
