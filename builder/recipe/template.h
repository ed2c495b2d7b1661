/* The templates of recipes and of the specs' files: docs/recipes.md. */
#pragma once

#include "builder/recipe/scope.h"

GS_MUST_CHECK char *gs_template_expand(const GsYaml *text, GsScope *scope, GError **error);
/* The map's value for the key, expanded; `fallback` where it has none. */
GS_MUST_CHECK char *gs_template_expand_key(const GsYaml *map, const char *key, const char *fallback,
					   GsScope *scope, GError **error);
/* A file of the specs, without its shellcheck directives. */
GS_MUST_CHECK char *gs_template_expand_file(const char *path, GsScope *scope, GError **error);

typedef bool (*GsItemVisitor)(const GsYaml *item, GsScope *scope, void *context, GError **error);

/* Visits each item whose `when` holds, once for every word of its `each`. */
GS_MUST_CHECK bool gs_items_visit(const GsYaml *list, GsScope *scope, GsItemVisitor visit,
				  void *context, GError **error);
/* Appends each item's text, unless it is empty or there already. */
GS_MUST_CHECK bool gs_items_expand(const GsYaml *list, GsScope *scope, GPtrArray *strings,
				   GError **error);

/* Expands a template of specs/ (docs/recipes.md) with text by name. Values go in as they are. */
GS_MUST_CHECK char *gs_template_render(const GsSpecs *specs, const char *path, GHashTable *facts,
				       GError **error);
