/* This module finds which of a product recipe's `parts` a tree has. */
#pragma once

#include "builder/recipe/recipe.h"

/* Returns the recipe's parts, each a GsYaml whose key is its name; or NULL. Takes a NULL recipe. */
const GPtrArray *gs_parts_of(const GsRecipe *product);
/* Returns the names of the parts that have a file or a link in the tree. */
GPtrArray *gs_parts_find(const GsRecipe *product, const GPtrArray *tree);
/* Tells whether `by-soname` gives such names. One with a whole version changes in each release. */
bool gs_part_is_soname(const char *name);
