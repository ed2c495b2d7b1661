/*
 * The plan cache keeps the summaries that earlier plans made, so that a publish loads only the
 * listings of groups that change. A file that is missing, damaged or made with other specs counts
 * as empty, and so does a NULL cache.
 */
#pragma once

#include "builder/plan/summary.h"

typedef struct GsPlanCache GsPlanCache;

/* Borrows `recipes`. */
GsPlanCache *gs_plan_cache_load(const char *path, const GsRecipes *recipes);
/* Writes nothing unless something was added. */
GS_MUST_CHECK bool gs_plan_cache_save(const GsPlanCache *cache, GError **error);
void gs_plan_cache_free(GsPlanCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPlanCache, gs_plan_cache_free)

/*
 * A key must change with all that the summary depends on, apart from the specs. The find functions
 * return a new summary, or NULL if the cache has none.
 */
GsDownloadSummary *gs_plan_cache_find_download(const GsPlanCache *cache, const char *key);
void gs_plan_cache_add_download(GsPlanCache *cache, const char *key,
				const GsDownloadSummary *download);
GsGroupSummary *gs_plan_cache_find_group(const GsPlanCache *cache, const char *key);
void gs_plan_cache_add_group(GsPlanCache *cache, const char *key, const GsGroupSummary *group);
