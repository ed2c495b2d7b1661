/* This module gathers the names of the facts that recipes, readers and the engine declare. */
#pragma once

#include "builder/recipe/recipe.h"

/* Returns a set, which owns its names, of all the facts in fact-names.h. */
GHashTable *gs_declarations_of_engine(void);

/* Adds the facts that a recipe and its packages define, and those that its offers make. */
void gs_declarations_add_recipe(GHashTable *names, const GsYaml *root);
/* Adds the facts that formats.yaml defines. */
void gs_declarations_add_formats(GHashTable *names, const GsYaml *formats);

/*
 * Returns the set of facts that are empty, not missing, where a download does not give them to this
 * recipe. `downloads` holds the GsRecipe of every kind of download, and `known` every declared
 * name.
 */
GHashTable *gs_declarations_optional(const GsRecipe *recipe, const GPtrArray *downloads,
				     GHashTable *known);
