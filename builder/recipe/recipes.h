/* The recipes in specs/, checked and with `extends` resolved. docs/recipes.md has the format. */
#pragma once

#include "builder/base/yaml.h"
#include "builder/model/package.h"

typedef struct {
	/* Its file's name without .yaml. */
	char *name;
	GsYaml *root;
	bool from_lab;
} GsRecipe;

typedef struct GsRecipes GsRecipes;

/* Borrows `specs`. */
GS_MUST_CHECK GsRecipes *gs_recipes_load(const GsSpecs *specs, GError **error);
void gs_recipes_free(GsRecipes *recipes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRecipes, gs_recipes_free)

const GsSpecs *gs_recipes_specs(const GsRecipes *recipes);
/* GsRecipe: the kinds of download, in the order to try them. */
const GPtrArray *gs_recipes_downloads(const GsRecipes *recipes);
const GPtrArray *gs_recipes_products(const GsRecipes *recipes);
/* NULL for an unknown name. */
const GsRecipe *gs_recipes_product(const GsRecipes *recipes, const char *name);
/* The format's section of formats.yaml. */
const GsYaml *gs_recipes_format(const GsRecipes *recipes, GsFormat format);

/* Whether a file of this name ought to be a download, going by the recipes' `names`. */
bool gs_recipes_expect_name(const GsRecipes *recipes, const char *file_name);
