/* Puts components together into whole products. */
#pragma once

#include "builder/recipe/component.h"

typedef struct {
	const GsRecipe *product;
	/* Text by name. */
	GHashTable *facts;
	/* GsEntry, borrowed from the components. */
	GPtrArray *tree;
	/* GsComponent, borrowed; the base or first part leads. */
	GPtrArray *components;
	const GsEntry *licence;
} GsSourceTree;

GsSourceTree *gs_source_tree_new(const GsRecipe *product);
/* The name of the download it is mostly from. */
const char *gs_source_tree_name(const GsSourceTree *source);
void gs_source_tree_free(GsSourceTree *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSourceTree, gs_source_tree_free)

/* GsSourceTree, in the components' order. Overlays with nothing to lie on are reported. */
GPtrArray *gs_source_trees_assemble(const GPtrArray *components, GsProgress *progress);
