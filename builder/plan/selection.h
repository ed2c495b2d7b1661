/*
 * Decides which tasks are published: one for each version of a group, and none that lacks parts.
 * It works on summaries, so it loads no file list.
 */
#pragma once

#include "builder/plan/plan.h"
#include "builder/plan/task.h"

typedef struct {
	const GsPlanOptions *options;
	/* A preview also takes the tasks that would wait. */
	bool is_preview;
	/* Gains each GsTask that is chosen, borrowed. */
	GPtrArray *chosen;
	/* Gains a GsIncomplete for each task that lacks parts and was not insisted on. */
	GPtrArray *incomplete;
} GsSelection;

/*
 * Chooses among the tasks, which must have begun, be in the order of their downloads, and include
 * every version of their groups. It sorts the array.
 */
GS_MUST_CHECK bool gs_selection_add(GsSelection *selection, GPtrArray *tasks, GError **error);
