#include "builder/recipe/scope.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/facts.h"

struct GsScope {
	GsScope *outer;
	const GsEvidence *evidence;
	const GsYaml *definitions;
	GHashTable *values;
	/* The definitions being worked out, innermost last. */
	GPtrArray *pending;
};

GsScope *gs_scope_new(const GsEvidence *evidence, GHashTable *values, const GsYaml *definitions)
{
	GsScope *scope = g_new(GsScope, 1);
	GHashTableIter iterator;
	void *name;
	void *value;

	*scope = (GsScope){ NULL, evidence, definitions, gs_facts_new(), g_ptr_array_new() };
	if (values)
		for (g_hash_table_iter_init(&iterator, values);
		     g_hash_table_iter_next(&iterator, &name, &value);)
			gs_scope_set(scope, name, value);
	return scope;
}

GsScope *gs_scope_nest(GsScope *outer, const GsYaml *definitions)
{
	GsScope *scope = gs_scope_new(outer->evidence, NULL, definitions);

	scope->outer = outer;
	return scope;
}

void gs_scope_free(GsScope *scope)
{
	if (!scope)
		return;
	g_hash_table_unref(scope->values);
	g_ptr_array_unref(scope->pending);
	g_free(scope);
}

const GsEvidence *gs_scope_evidence(const GsScope *scope)
{
	return scope->evidence;
}

void gs_scope_set(GsScope *scope, const char *name, const char *value)
{
	gs_facts_set(scope->values, name, value);
}

bool gs_scope_get(GsScope *scope, const char *name, const char **value, GError **error)
{
	*value = scope ? g_hash_table_lookup(scope->values, name) : NULL;
	if (*value || !scope)
		return true;

	const GsYaml *definition = gs_yaml_get(scope->definitions, name);
	unsigned position;

	if (!definition)
		return gs_scope_get(scope->outer, name, value, error);
	if (g_ptr_array_find(scope->pending, definition, &position))
		return position + 1 == scope->pending->len
			       ? gs_scope_get(scope->outer, name, value, error)
			       : gs_yaml_fail(definition, error, "the fact '%s' depends on itself",
					      name);

	g_ptr_array_add(scope->pending, (GsYaml *)definition);

	g_autofree char *found = gs_fact_evaluate(definition, scope, error);

	g_ptr_array_remove_index(scope->pending, scope->pending->len - 1);
	if (!found || (!*found && !gs_scope_get(scope->outer, name, value, error)))
		return false;
	gs_scope_set(scope, name, *value ? *value : found);
	*value = g_hash_table_lookup(scope->values, name);
	return true;
}

static bool test_clause(GsScope *scope, const char *clause, bool *holds, GError **error)
{
	static const struct {
		const char *sign;
		/* Whether it holds for less, equal and greater. */
		bool results[3];
	} comparisons[] = {
		{ "=", { 0, 1, 0 } },  { "!=", { 1, 0, 1 } }, { "<", { 1, 0, 0 } },
		{ "<=", { 1, 1, 0 } }, { ">=", { 0, 1, 1 } }, { ">", { 0, 0, 1 } },
	};
	g_autoptr(GPtrArray) words = gs_text_words(clause);
	const char *name = words->len > 0 ? words->pdata[0] : "";
	bool negated = words->len == 1 && *name == '!';
	const char *value;

	if (!gs_scope_get(scope, name + negated, &value, error))
		return false;
	value = value ? value : "";
	if (words->len == 1 && !strpbrk(name + negated, "<=>!{")) {
		*holds = (*value != '\0') != negated;
		return true;
	}
	for (size_t i = 0; words->len == 3 && i < G_N_ELEMENTS(comparisons); i++)
		if (g_str_equal(words->pdata[1], comparisons[i].sign)) {
			int order = gs_version_compare(value, words->pdata[2]);

			*holds = comparisons[i].results[1 + (order > 0) - (order < 0)];
			return true;
		}
	return gs_fail(error, GS_ERROR_SPEC,
		       "'%s' is no condition; write it like 'name', '!name' or 'name >= 9.0'",
		       clause);
}

bool gs_scope_test(GsScope *scope, const char *condition, bool *holds, GError **error)
{
	g_auto(GStrv) clauses = g_strsplit(condition, " and ", -1);

	*holds = true;
	for (char **clause = clauses; *clause && *holds; clause++)
		if (!test_clause(scope, *clause, holds, error))
			return false;
	return true;
}

bool gs_scope_test_when(GsScope *scope, const GsYaml *map, bool *holds, GError **error)
{
	const GsYaml *when = gs_yaml_get(map, "when");

	*holds = true;
	return !when || gs_scope_test(scope, when->text, holds, error) ||
	       gs_spec_fail_at(when->origin, when->line, error);
}
