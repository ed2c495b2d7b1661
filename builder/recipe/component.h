/* One container of a download, recognised by a recipe: its facts and its files. */
#pragma once

#include "builder/model/tree.h"
#include "builder/recipe/recipes.h"

typedef enum {
	/* A whole product. */
	GS_ROLE_BASE,
	/* Makes a whole with the other parts of the same version. */
	GS_ROLE_PART,
	/* Laid over a whole: samples, a patch. */
	GS_ROLE_OVERLAY,
} GsRole;

typedef struct {
	/* Borrowed: the listing and the recipes outlive the component. */
	const GsSpecs *specs;
	const GsListing *listing;
	const GsContainer *container;
	const GsRecipe *recipe;
	/* NULL for a mere wrapper, such as the outer CUDA runfile. */
	const GsRecipe *product;
	GsRole role;
	/* The folders above the place where the recipe matched, such as "cuda"; may be empty. */
	char *top_folder;
	/* GsEntry: the container's members below that place. */
	GPtrArray *members;
	/* GsEntry: at first the same; readers, then the recipe's layout, rewrite it. */
	GPtrArray *entries;
	/* GsDropped */
	GPtrArray *dropped;
	/* Text by name. */
	GHashTable *facts;
	/* One of `members`, or NULL. */
	const GsEntry *licence;
} GsComponent;

/*
 * The GsComponent of each container that a recipe recognises. With none, it fails with
 * GS_ERROR_UNRECOGNISED. The caller adds the download's name to messages.
 */
GS_MUST_CHECK GPtrArray *gs_components_identify(const GsRecipes *recipes, GsStore *store,
						const GsListing *listing, GError **error);
void gs_component_free(GsComponent *component);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsComponent, gs_component_free)

/* Empty when it has no such fact. */
const char *gs_component_fact(const GsComponent *component, const char *name);

/* For readers. Refuses a value with anything but letters, digits, blanks and . _ + - */
GS_MUST_CHECK bool gs_component_set_fact(GsComponent *component, const char *name,
					 const char *value, GError **error);
