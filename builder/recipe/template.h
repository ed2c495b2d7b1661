/* The templates of recipes and of the specs' files: docs/recipes.md. */
#pragma once

#include "builder/recipe/scope.h"

char *gs_template_expand(const GsNode *text, GsScope *scope, GError **error);
/* The map's value for the key, expanded; `fallback` where it has none. */
char *gs_template_expand_key(const GsNode *map, const char *key, const char *fallback,
			     GsScope *scope, GError **error);
/* A file of the specs, without its shellcheck directives. */
char *gs_template_expand_file(const char *path, GsScope *scope, GError **error);

typedef bool (*GsItemVisitor)(const GsNode *item, GsScope *scope, void *context, GError **error);

/* Visits each item whose `when` holds, once for every word of its `each`. */
bool gs_items_visit(const GsNode *list, GsScope *scope, GsItemVisitor visit, void *context,
		    GError **error);
/* Appends each item's text, unless it is empty or there already. */
bool gs_items_expand(const GsNode *list, GsScope *scope, GPtrArray *strings, GError **error);
