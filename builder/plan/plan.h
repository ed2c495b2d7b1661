/* From components and recipes to packages. Writes nothing. */
#pragma once

#include "builder/plan/cache.h"
#include "builder/recipe/component.h"

typedef struct {
	const GsRecipes *recipes;
	GsStore *store;
	/* Strings, "NAME=VERSION": groups to leave out, also of the stacks. May be NULL. */
	const GPtrArray *withdrawn;
	/* Told what waits for a toolkit or loses to a fuller download. */
	GsProgress *progress;
	/*
	 * With a memo, a group that was planned before is first shown to `is_built` with only its
	 * fingerprint and its packages' names and catalog lines. If that will do, it stays so.
	 */
	GsPlanCache *cache;
	bool (*is_built)(const GsGroup *group, void *context);
	void *context;
} GsPlanOptions;

/* The GsGroup of every product that stored downloads (strings: their ids, oldest first) make. */
GS_MUST_CHECK GPtrArray *gs_plan_downloads(const GsPlanOptions *options, const GPtrArray *ids,
					   GError **error);

/*
 * The same from a GPtrArray of GsComponent for each download, except that an add-on is planned even
 * without its toolkit.
 */
GS_MUST_CHECK GPtrArray *gs_plan_preview(const GsPlanOptions *options, const GPtrArray *downloads,
					 GError **error);

/*
 * A product that comes from no download, such as gpu-stack-release. `facts` holds text by name, and
 * `files` a GBytes by relative path, for its `split` rules to place. Either may be NULL.
 */
GS_MUST_CHECK GsGroup *gs_plan_product(const GsRecipes *recipes, const char *product,
				       GHashTable *facts, GHashTable *files, GError **error);
