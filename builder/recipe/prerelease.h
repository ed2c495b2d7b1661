/* This module recognises release candidates, by a product recipe's `prerelease`. */
#pragma once

#include "builder/recipe/recipe.h"

/*
 * Returns the mark in the text, such as "rc2", in lower case; or NULL. Unless `start` is NULL, it
 * gets the mark's offset.
 */
char *gs_prerelease_find(const GsRecipe *product, const char *text, int *start);
