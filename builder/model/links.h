/* Keeps symbolic links inside their tree, and pointing at their targets while rules move both. */
#pragma once

#include "builder/model/tree.h"

/* The first GsEntry of each path. */
GHashTable *gs_links_index(const GPtrArray *tree);
/* The entry itself, or the end of its chain of links; NULL if that is not in the tree. */
const GsEntry *gs_links_follow(GHashTable *index, const GsEntry *entry);

typedef struct {
	const GsEntry *original;
	/* One of these is set. */
	GsEntry *placed;
	const char *dropped_by;
} GsMove;

/* Rewrites each placed link (`moves` holds GsMove), or drops it with its target. */
GS_MUST_CHECK bool gs_links_mend(GArray *moves, GError **error);
