/* Gives the planner what it needs to know of a repository and of one snapshot. */
#pragma once

#include "builder/plan/plan.h"
#include "repo/core/repository.h"

typedef struct {
	/* The caller may add `reuse`, and save the cache. */
	GsPlanOptions options;
	/* These own the options of the same names. */
	GPtrArray *offered;
	GPtrArray *added;
	char *command_options;
} GsPlanning;

/*
 * Fills in a zeroed GsPlanning for `next`, which it borrows. What `current` offers is not taken
 * away for lacking parts, while `next` has its downloads. That may be NULL, or `next` itself. A
 * lost --specs folder is replaced by the records' copy.
 */
GS_MUST_CHECK bool gs_planning_init(GsPlanning *planning, GsRepository *repository,
				    const GsSnapshot *current, const GsSnapshot *next,
				    GError **error);
void gs_planning_clear(GsPlanning *planning);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsPlanning, gs_planning_clear)

/* Returns each GsIncomplete of `next`. `progress` gets the planner's notices, and may be NULL. */
GS_MUST_CHECK GPtrArray *gs_planning_find_incomplete(GsRepository *repository,
						     const GsSnapshot *current,
						     const GsSnapshot *next, GsProgress *progress,
						     GError **error);
/* Returns the withdrawn groups of `next` that one of the downloads `given` would supply. */
GS_MUST_CHECK GPtrArray *gs_planning_find_withdrawn(GsRepository *repository,
						    const GsSnapshot *current,
						    const GsSnapshot *next, const GPtrArray *given,
						    GError **error);
