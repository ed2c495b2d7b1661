/* This module walks a recipe's lists, whose items may have `when` and `each`. */
#pragma once

#include "builder/recipe/scope.h"

typedef bool (*GsItemVisitor)(const GsYaml *item, GsScope *scope, void *context, GError **error);

/* Visits each item whose `when` holds, once for every word of its `each`. `list` may be NULL. */
GS_MUST_CHECK bool gs_items_visit(const GsYaml *list, GsScope *scope, GsItemVisitor visit,
				  void *context, GError **error);
/* Appends each item's text to `strings`, unless it is empty or there already. */
GS_MUST_CHECK bool gs_items_expand(const GsYaml *list, GsScope *scope, GPtrArray *strings,
				   GError **error);
