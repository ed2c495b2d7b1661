#include "builder/recipe/condition.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

static const struct {
	const char *sign;
	unsigned accepted;
} comparisons[] = {
	{ "=", GS_IF_EQUAL },
	{ "!=", GS_IF_LESS | GS_IF_GREATER },
	{ "<", GS_IF_LESS },
	{ "<=", GS_IF_LESS | GS_IF_EQUAL },
	{ ">=", GS_IF_GREATER | GS_IF_EQUAL },
	{ ">", GS_IF_GREATER },
};

static GsClause *clause_new(const char *fact, const char *operand, unsigned accepted)
{
	GsClause *clause = g_new(GsClause, 1);

	*clause = (GsClause){ g_strdup(fact), g_strdup(operand), accepted };
	return clause;
}

static void clause_free(GsClause *clause)
{
	g_free(clause->fact);
	g_free(clause->operand);
	g_free(clause);
}

static bool is_name(const char *word)
{
	return *word && !strpbrk(word, "<=>!{");
}

GS_MUST_CHECK static GsClause *parse_clause(const char *text, GError **error)
{
	g_autoptr(GPtrArray) words = gs_text_words(text);
	const char *first = words->len > 0 ? words->pdata[0] : "";

	if (words->len == 1 && g_strv_contains((const char *[]){ "yes", "true", NULL }, first))
		return clause_new(NULL, NULL, GS_IF_LESS | GS_IF_EQUAL | GS_IF_GREATER);
	if (words->len == 1 && g_strv_contains((const char *[]){ "no", "false", NULL }, first))
		return clause_new(NULL, NULL, 0);
	if (words->len == 1 && is_name(first))
		return clause_new(first, NULL, GS_IF_GREATER);
	if (words->len == 1 && *first == '!' && is_name(first + 1))
		return clause_new(first + 1, NULL, GS_IF_EQUAL);
	/* An operand is not expanded, so a tag in it would be compared letter by letter. */
	if (words->len == 3 && is_name(first) && !strstr(words->pdata[2], "{{"))
		for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
			if (g_str_equal(words->pdata[1], comparisons[i].sign))
				return clause_new(first, words->pdata[2], comparisons[i].accepted);
	gs_fail(error, GS_ERROR_SPEC,
		"'%s' is no condition; write it like 'name', '!name' or 'name >= 9.0'", text);
	return NULL;
}

GPtrArray *gs_condition_parse(const char *condition, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(condition, " and ", -1);
	g_autoptr(GPtrArray) clauses = gs_array_new(clause_free);

	for (char **part = parts; *part; part++) {
		GsClause *clause = parse_clause(*part, error);

		if (!clause)
			return NULL;
		g_ptr_array_add(clauses, clause);
	}
	return g_steal_pointer(&clauses);
}

bool gs_clause_holds(const GsClause *clause, const char *value)
{
	int order = clause->operand ? gs_version_compare(value, clause->operand) : *value != '\0';

	if (order == 0)
		return clause->accepted & GS_IF_EQUAL;
	return clause->accepted & (order < 0 ? GS_IF_LESS : GS_IF_GREATER);
}
