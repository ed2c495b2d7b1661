/* A source tree: the files of all the components that make one product, laid over each other. */
#pragma once

#include "builder/recipe/component.h"

typedef struct {
	/* The GsEntry, sorted by path. Like the licence, they are borrowed from the components. */
	GPtrArray *entries;
	/* The first licence that a component has, or NULL. */
	const GsEntry *licence;
} GsSourceTree;

/* Joins the GsComponent in their order. An overlay's files replace the earlier ones. */
GsSourceTree *gs_source_tree_new(const GPtrArray *components);
void gs_source_tree_free(GsSourceTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSourceTree, gs_source_tree_free)
