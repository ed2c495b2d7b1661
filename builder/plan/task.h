/* The planning of one group, which the plan cache may make unnecessary. */
#pragma once

#include "builder/plan/downloads.h"
#include "builder/plan/module-signing.h"
#include "builder/plan/product.h"
#include "builder/plan/source-summary.h"

typedef struct {
	/* The task owns job.facts, and borrows the rest. */
	GsProductJob job;
	const GsSourceSummary *source;
	/* The CUDA series of a toolkit, an add-on or a stack; otherwise NULL. */
	char *series;
	/* The key that signs its kernel modules, or NULL. */
	const GsModuleKey *module_key;
	/* It has packages only after gs_task_plan(). */
	GsGroup *group;
	/* Set once the group is planned, or is found in the cache. */
	GsGroupSummary *summary;
} GsTask;

/*
 * `product` is the source's own, or else one that is built for each toolkit and takes only the
 * toolkit's facts and licence. A `series` also becomes the fact of that name.
 */
GsTask *gs_task_new(const GsRecipes *recipes, GsStore *store, const GsRecipe *product,
		    const GsSourceSummary *source, const char *series);
void gs_task_free(GsTask *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsTask, gs_task_free)

/* Works out the group's name and version. The job's facts must be complete. */
GS_MUST_CHECK bool gs_task_begin(GsTask *task, GError **error);
/* Has the task sign its kernel modules with that key, which it borrows. */
void gs_task_set_module_key(GsTask *task, const GsModuleKey *key);
/* Returns "NAME=VERSION" of a task that has begun. */
char *gs_task_group(const GsTask *task);
/* Writes a SHA-256 of all that the result depends on, apart from the specs, to `key`. */
void gs_task_cache_key(const GsTask *task, char *key);
/* Loads the source tree and plans the group's packages. */
GS_MUST_CHECK bool gs_task_plan(GsTask *task, GsPlanDownloads *downloads, GError **error);
