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
} GsWhole;

GsWhole *gs_whole_new(const GsRecipe *product);
/* The name of the download it is mostly from. */
const char *gs_whole_name(const GsWhole *whole);
void gs_whole_free(GsWhole *whole);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsWhole, gs_whole_free)

/* GsWhole, in the components' order. Overlays with nothing to lie on are reported. */
GPtrArray *gs_assemble(const GPtrArray *components, GsReporter *reporter);
