/* Gives planned groups their release numbers, and wraps those that the pool does not have yet. */
#pragma once

#include "repo/core/repository.h"

/*
 * Plans the downloads of `next`. Builds that the plan cache shows to be unchanged are added to it
 * at once; the other GsGroup are returned, for gs_pool_provide().
 */
GS_MUST_CHECK GPtrArray *gs_pool_plan(GsRepository *repository, const GsSnapshot *current,
				      GsSnapshot *next, GError **error);

/*
 * Adds to the draft one build for each group (GsGroup), and stages the files of the new ones.
 * `current` is what the channel holds now, or NULL. A dry run only numbers them.
 */
GS_MUST_CHECK bool gs_pool_provide(GsRepository *repository, const GPtrArray *groups,
				   const GsSnapshot *current, GsSnapshot *next, GError **error);

/* Below public/. */
char *gs_pool_path(const GsBuild *build, const GsBuiltPackage *package, GsFormat format);
/* Whether every file of the build is there, with the right size. */
bool gs_pool_holds(const GsRepository *repository, const GsBuild *build);
