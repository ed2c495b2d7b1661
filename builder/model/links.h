/*
 * This module keeps symbolic links inside their tree, and pointing at their targets when rules move
 * the links or the targets.
 */
#pragma once

#include "builder/model/tree.h"

/* Returns a new table from each path to its first GsEntry. It borrows the entries. */
GHashTable *gs_links_index(const GPtrArray *tree);
/*
 * Follows a chain of links and returns its last entry, or NULL if that is not in the tree. An entry
 * that is not a link is returned as it is.
 */
const GsEntry *gs_links_follow(GHashTable *index, const GsEntry *entry);

/* A move records what the rules did with one entry. */
typedef struct {
	const GsEntry *original;
	/* Either the entry was placed, or `dropped_by` gives the reason for leaving it out. */
	GsEntry *placed;
	const char *dropped_by;
} GsMove;

/*
 * Points each placed link in `moves` (an array of GsMove) at its target's new path, and drops the
 * links whose target was dropped. Fails if a link leads out of its tree.
 */
GS_MUST_CHECK bool gs_links_mend(GArray *moves, GError **error);
