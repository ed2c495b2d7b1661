#include "builder/recipe/items.h"

#include "builder/base/array.h"
#include "builder/recipe/template.h"

GS_MUST_CHECK static bool visit_if_wanted(const GsYaml *item, GsScope *scope, GsItemVisitor visit,
					  void *context, GError **error)
{
	bool holds;

	if (!gs_scope_test_when(scope, item, &holds, error))
		return false;
	return !holds || visit(item, scope, context, error);
}

GS_MUST_CHECK static bool visit_item(const GsYaml *item, GsScope *scope, GsItemVisitor visit,
				     void *context, GError **error)
{
	const GsYaml *each = gs_yaml_get(item, "each");

	if (!each)
		return visit_if_wanted(item, scope, visit, context, error);

	g_autoptr(GPtrArray) words = gs_scope_words(scope, each->text, error);

	if (!words)
		return gs_spec_fail_at(each->origin, each->line, error);
	for (unsigned i = 0; i < words->len; i++) {
		g_autoptr(GsScope) inner = gs_scope_nest_item(scope, words->pdata[i], i);

		if (!visit_if_wanted(item, inner, visit, context, error))
			return false;
	}
	return true;
}

bool gs_items_visit(const GsYaml *list, GsScope *scope, GsItemVisitor visit, void *context,
		    GError **error)
{
	gs_yaml_foreach (item, list)
		if (!visit_item(item, scope, visit, context, error))
			return false;
	return true;
}

GS_MUST_CHECK static bool add_text(const GsYaml *item, GsScope *scope, void *strings,
				   GError **error)
{
	g_autofree char *text = item->text
					? gs_template_expand(item, scope, error)
					: gs_template_expand_key(item, "value", NULL, scope, error);

	if (!text)
		return false;
	if (*g_strstrip(text))
		gs_strings_add(strings, text);
	return true;
}

bool gs_items_expand(const GsYaml *list, GsScope *scope, GPtrArray *strings, GError **error)
{
	return gs_items_visit(list, scope, add_text, strings, error);
}
