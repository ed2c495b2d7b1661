/* The downloads of one plan. Each has a summary; its listing is loaded only if it is needed. */
#pragma once

#include "builder/plan/cache.h"

typedef struct GsPlanDownloads GsPlanDownloads;

/* Borrows all three. `cache` may be NULL. */
GsPlanDownloads *gs_plan_downloads_new(const GsRecipes *recipes, GsStore *store,
				       GsPlanCache *cache);
void gs_plan_downloads_free(GsPlanDownloads *downloads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPlanDownloads, gs_plan_downloads_free)

/* Adds a download from the store. Its listing is not read if the cache has its summary. */
GS_MUST_CHECK bool gs_plan_downloads_add_stored(GsPlanDownloads *downloads, const char *id,
						GError **error);
/* Adds a download whose GsComponent are at hand, and returns its summary. */
const GsDownloadSummary *gs_plan_downloads_add_loaded(GsPlanDownloads *downloads,
						      GPtrArray *components);

/* Returns every GsComponentSummary, in the order in which the downloads were added. */
const GPtrArray *gs_plan_downloads_summaries(const GsPlanDownloads *downloads);
/* Returns the component behind one of those summaries, with its files. */
GS_MUST_CHECK const GsComponent *gs_plan_downloads_load(GsPlanDownloads *downloads,
							const GsComponentSummary *summary,
							GError **error);
