/*
 * This module loads the recipes in specs/, resolves `extends` and checks them. docs/recipes.md has
 * the format.
 */
#pragma once

#include "builder/model/package.h"
#include "builder/recipe/recipe.h"

typedef struct GsRecipes GsRecipes;

/* Fails, with the file and line, for a mistake in any recipe. `specs` must outlive the result. */
GS_MUST_CHECK GsRecipes *gs_recipes_load(const GsSpecs *specs, GError **error);
void gs_recipes_free(GsRecipes *recipes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRecipes, gs_recipes_free)

const GsSpecs *gs_recipes_specs(const GsRecipes *recipes);
/* Returns the GsRecipe of each kind of download, in the order to try them. */
const GPtrArray *gs_recipes_downloads(const GsRecipes *recipes);
/* Returns the GsRecipe of each product. */
const GPtrArray *gs_recipes_products(const GsRecipes *recipes);
/* These two return NULL for an unknown name. */
const GsRecipe *gs_recipes_product(const GsRecipes *recipes, const char *name);
const GsRecipe *gs_recipes_download(const GsRecipes *recipes, const char *name);
/* Returns the format's section of formats.yaml. */
const GsYaml *gs_recipes_format(const GsRecipes *recipes, GsFormat format);

/* Whether a file of this name ought to be a download, going by the recipes' `names`. */
bool gs_recipes_expect_name(const GsRecipes *recipes, const char *file_name);
/* Returns the `skip` of a recipe whose `names` have this one, or NULL. */
const char *gs_recipes_reason_to_skip(const GsRecipes *recipes, const char *file_name);
