/* Plans the packages that downloads and recipes make, as plain data. Writes nothing. */
#pragma once

#include "builder/plan/cache.h"

typedef struct {
	const GsRecipes *recipes;
	GsStore *store;
	/* The groups to leave out, also of the stacks, as "NAME=VERSION" strings. May be NULL. */
	const GPtrArray *withdrawn;
	/* Gets a notice for a download that waits for its toolkit or loses to a fuller one. */
	GsProgress *progress;
	/*
	 * With a cache, `reuse` is called for each group that was planned before from the same
	 * inputs. If it returns true, the caller has those packages already: the group is not
	 * planned again, and is left out of the result.
	 */
	GsPlanCache *cache;
	bool (*reuse)(const GsGroupSummary *group, void *context);
	void *context;
} GsPlanOptions;

/* Returns the GsGroup that stored downloads make. `ids` names them, oldest first. */
GS_MUST_CHECK GPtrArray *gs_plan_stored(const GsPlanOptions *options, const GPtrArray *ids,
					GError **error);

/*
 * Does the same for `inspect`, from an array of GsComponent for each download. An add-on is planned
 * even if its toolkit is missing.
 */
GS_MUST_CHECK GPtrArray *gs_plan_preview(const GsPlanOptions *options, const GPtrArray *identified,
					 GError **error);

/*
 * Plans a product that comes from no download, such as gpu-stack-release. `facts` holds text by
 * name, and `files` a GBytes by relative path, for its `split` rules to place. Either may be NULL.
 */
GS_MUST_CHECK GsGroup *gs_plan_product(const GsRecipes *recipes, const char *product,
				       GHashTable *facts, GHashTable *files, GError **error);
