/*
 * A folder of downloads holds all sorts of files. This module tells which may be downloads, so that
 * the others are neither compressed into the store nor able to stop a build.
 */
#pragma once

#include "builder/input/nesting.h"
#include "builder/recipe/recipes.h"

/* Tells whether the name is like that of a download, and not of a talk or a note about one. */
bool gs_sniff_name(const GsRecipes *recipes, const char *path);

/*
 * Reads the names of a file's members, and succeeds if a recipe may fit. That includes a download
 * that is damaged after its start. The error says why the file is none.
 */
GS_MUST_CHECK bool gs_sniff_content(const GsRecipes *recipes, const GsNestingPatterns *patterns,
				    const char *path, GError **error);
