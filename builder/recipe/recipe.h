/* A recipe is one loaded file of specs/recipes, as plain data. recipes.h loads them. */
#pragma once

#include "builder/base/yaml.h"

typedef struct {
	/* Its file's name without .yaml. */
	char *name;
	GsYaml *root;
	bool from_lab;
	/* The set of every name that a recipe, a reader or the engine declares. All share it. */
	GHashTable *known_facts;
	/* The set of facts that a download may give this recipe. Each is empty where it does not.
	 */
	GHashTable *optional_facts;
} GsRecipe;
