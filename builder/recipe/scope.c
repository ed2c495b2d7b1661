#include "builder/recipe/scope.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/condition.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/facts.h"
#include "builder/recipe/spelling.h"

struct GsScope {
	GsScope *outer;
	const GsScopeContext *context;
	const GsYaml *definitions;
	GHashTable *values;
	/* The names of the values that are blocks; NULL while there is none. */
	GPtrArray *blocks;
	/* The definitions that are being evaluated, innermost last. */
	GPtrArray *pending;
};

static void copy_value(void *name, void *value, void *scope)
{
	gs_scope_set(scope, name, value);
}

GsScope *gs_scope_new(const GsScopeContext *context, GHashTable *values, const GsYaml *definitions)
{
	GsScope *scope = g_new(GsScope, 1);

	*scope = (GsScope){ .context = context,
			    .definitions = definitions,
			    .values = gs_facts_new(),
			    .pending = g_ptr_array_new() };
	if (values)
		g_hash_table_foreach(values, copy_value, scope);
	return scope;
}

GsScope *gs_scope_nest(GsScope *outer, const GsYaml *definitions)
{
	GsScope *scope = gs_scope_new(outer->context, NULL, definitions);

	scope->outer = outer;
	return scope;
}

GsScope *gs_scope_nest_item(GsScope *outer, const char *word, unsigned index)
{
	GsScope *inner = gs_scope_nest(outer, NULL);
	g_autofree char *number = g_strdup_printf("%u", index);

	gs_scope_set(inner, GS_FACT_ITEM, word);
	gs_scope_set(inner, GS_FACT_INDEX, number);
	return inner;
}

void gs_scope_free(GsScope *scope)
{
	if (!scope)
		return;
	g_hash_table_unref(scope->values);
	g_clear_pointer(&scope->blocks, g_ptr_array_unref);
	g_ptr_array_unref(scope->pending);
	g_free(scope);
}

const GsScopeContext *gs_scope_context(const GsScope *scope)
{
	return scope->context;
}

void gs_scope_set(GsScope *scope, const char *name, const char *value)
{
	gs_facts_set(scope->values, name, value);
}

void gs_scope_set_block(GsScope *scope, const char *name, const char *lines)
{
	if (!scope->blocks)
		scope->blocks = gs_array_new(g_free);
	gs_strings_add(scope->blocks, name);
	gs_scope_set(scope, name, lines);
}

bool gs_scope_is_block(const GsScope *scope, const char *name)
{
	for (; scope; scope = scope->outer)
		if (scope->blocks && gs_strings_contain(scope->blocks, name))
			return true;
	return false;
}

static bool set_contains(GHashTable *set, const char *name)
{
	return set && g_hash_table_contains(set, name);
}

GS_MUST_CHECK static bool get_from_outer(GsScope *scope, const char *name, const char **value,
					 GError **error)
{
	if (scope->outer)
		return gs_scope_get(scope->outer, name, value, error);
	*value = set_contains(scope->context->optional_facts, name) ? "" : NULL;
	return true;
}

/* Evaluates the definition and keeps the result among the scope's values. */
GS_MUST_CHECK static bool evaluate(GsScope *scope, const GsYaml *definition, GError **error)
{
	const char *inherited = NULL;

	g_ptr_array_add(scope->pending, (GsYaml *)definition);

	g_autofree char *found = gs_fact_evaluate(definition, scope, error);

	g_ptr_array_remove_index(scope->pending, scope->pending->len - 1);
	if (!found)
		return false;
	if (!*found && !get_from_outer(scope, definition->key, &inherited, error))
		return false;
	gs_scope_set(scope, definition->key, inherited ? inherited : found);
	return true;
}

bool gs_scope_get(GsScope *scope, const char *name, const char **value, GError **error)
{
	*value = g_hash_table_lookup(scope->values, name);
	if (*value)
		return true;

	const GsYaml *definition = gs_yaml_get(scope->definitions, name);

	if (!definition || definition == gs_array_at(scope->pending, scope->pending->len - 1))
		return get_from_outer(scope, name, value, error);
	if (g_ptr_array_find(scope->pending, definition, NULL))
		return gs_yaml_fail(definition, error, "the fact '%s' depends on itself", name);
	if (!evaluate(scope, definition, error))
		return false;
	*value = g_hash_table_lookup(scope->values, name);
	return true;
}

static bool fail_undeclared(const GsScope *scope, const char *name, GError **error)
{
	GsSpelling spelling = { .typed = name };

	gs_spelling_consider_keys(&spelling, scope->context->known_facts);
	for (; scope; scope = scope->outer)
		gs_spelling_consider_keys(&spelling, scope->values);
	return gs_spelling_fail(&spelling, "fact", error);
}

bool gs_scope_check_declared(const GsScope *scope, const char *name, GError **error)
{
	if (set_contains(scope->context->known_facts, name))
		return true;
	for (const GsScope *each = scope; each; each = each->outer)
		if (g_hash_table_contains(each->values, name) ||
		    gs_yaml_get(each->definitions, name))
			return true;
	return fail_undeclared(scope, name, error);
}

GPtrArray *gs_scope_words(GsScope *scope, const char *name, GError **error)
{
	const char *value;

	if (!gs_scope_check_declared(scope, name, error) ||
	    !gs_scope_get(scope, name, &value, error))
		return NULL;
	return gs_text_words(value ? value : "");
}

bool gs_scope_test(GsScope *scope, const char *condition, bool *holds, GError **error)
{
	g_autoptr(GPtrArray) clauses = gs_condition_parse(condition, error);

	if (!clauses)
		return false;
	*holds = true;
	gs_array_foreach (const GsClause, clause, clauses) {
		const char *value = NULL;

		if (clause->fact && !gs_scope_check_declared(scope, clause->fact, error))
			return false;
		/* An earlier clause may guard a definition that would fail. */
		if (!*holds)
			continue;
		if (clause->fact && !gs_scope_get(scope, clause->fact, &value, error))
			return false;
		*holds = gs_clause_holds(clause, value ? value : "");
	}
	return true;
}

bool gs_scope_test_when(GsScope *scope, const GsYaml *map, bool *holds, GError **error)
{
	const GsYaml *when = gs_yaml_get(map, "when");

	*holds = true;
	if (when && !gs_scope_test(scope, when->text, holds, error))
		return gs_spec_fail_at(when->origin, when->line, error);
	return true;
}
