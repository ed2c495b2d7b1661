#include "builder/recipe/facts.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/readers/probes.h"
#include "builder/recipe/spelling.h"
#include "builder/recipe/template.h"

bool gs_fact_check_plain(const char *value, const char *where, GError **error)
{
	if (!value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " ._+-")])
		return true;
	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "%s: '%.80s' may hold only letters, digits, blanks and . _ + -", where,
		       value);
}

bool gs_fact_check_hint(const char *name, GError **error)
{
	static const char *const hints[] = { GS_HINTS };
	GsSpelling spelling = { .typed = name };

	for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
		if (g_str_equal(hints[i], name))
			return true;
		gs_spelling_consider(&spelling, hints[i]);
	}
	return gs_spelling_fail(&spelling, "hint", error);
}

/* Returns the values of the source's `where`, each keyed by its column; or NULL. */
static const GPtrArray *row_tests(const GsYaml *source)
{
	const GsYaml *where = gs_yaml_get(source, "where");

	return where ? where->children : NULL;
}

bool gs_fact_check_columns(const GsYaml *source, const GsTsv *table, const char *path,
			   const char *column, GError **error)
{
	if (gs_tsv_rows(table) == 0)
		return true;
	gs_array_foreach (const GsYaml, test, row_tests(source))
		if (!gs_tsv_cell(table, 0, test->key))
			return gs_yaml_fail(test, error, "%s has no column '%s'", path, test->key);
	if (column && !gs_tsv_cell(table, 0, column))
		return gs_yaml_fail(gs_yaml_get(source, "column"), error, "%s has no column '%s'",
				    path, column);
	return true;
}

GRegex *gs_regex_new(const char *pattern, GError **error)
{
	g_autoptr(GError) failure = NULL;
	GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &failure);

	if (!regex)
		gs_fail(error, GS_ERROR_SPEC, "%s", failure->message);
	return regex;
}

GRegex *gs_regex_compile(const GsYaml *pattern, GsScope *scope, GError **error)
{
	g_autofree char *text = gs_template_expand(pattern, scope, error);

	if (!text)
		return NULL;

	GRegex *regex = gs_regex_new(text, error);

	if (!regex)
		gs_spec_fail_at(pattern->origin, pattern->line, error);
	return regex;
}

/* One search with a source's regular expression, over any number of texts. */
typedef struct {
	GRegex *regex;
	/* What a match gives, with $1 to $9 standing for its groups. */
	char *value;
	bool all;
	/* The distinct results as words, in order, and the same as a set. */
	GString *found;
	GHashTable *distinct;
} Search;

static void search_clear(Search *search)
{
	g_clear_pointer(&search->regex, g_regex_unref);
	g_free(search->value);
	if (search->found)
		g_string_free(search->found, TRUE);
	g_clear_pointer(&search->distinct, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

GS_MUST_CHECK static bool search_begin(Search *search, const GsYaml *source, const char *key,
				       GsScope *scope, GError **error)
{
	const GsYaml *pattern = gs_yaml_get(source, key);

	if (!pattern)
		return gs_yaml_fail(source, error, "'%s' is missing", key);
	search->found = g_string_new(NULL);
	search->distinct = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	search->all = gs_yaml_is_yes(source, "all");
	search->regex = gs_regex_compile(pattern, scope, error);
	if (!search->regex)
		return false;
	search->value = gs_template_expand_key(source, "value", "$1", scope, error);
	return search->value != NULL;
}

static bool search_is_done(const Search *search)
{
	return !search->all && search->found->len > 0;
}

/* `where` names the text for messages. It is NULL for the recipe's own text, which is trusted. */
GS_MUST_CHECK static bool search_in(Search *search, const char *text, size_t len, const char *where,
				    GError **error)
{
	g_autoptr(GMatchInfo) match = NULL;
	int groups = MIN(g_regex_get_capture_count(search->regex), GS_MAX_CAPTURES);

	for (g_regex_match_full(search->regex, text, len, 0, 0, &match, NULL);
	     !search_is_done(search) && g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		GsCaptures captures = { 0 };

		for (int i = 0, start, end; i < MAX(groups, 1); i++) {
			if (!g_match_info_fetch_pos(match, groups ? i + 1 : 0, &start, &end) ||
			    start < 0)
				continue;

			g_autofree char *part = g_strndup(text + start, end - start);

			if (where && !gs_fact_check_plain(part, where, error))
				return false;
			captures.start[i] = text + start;
			captures.len[i] = strlen(part);
		}
		char *result = gs_captures_expand(&captures, search->value, NULL);

		if (g_hash_table_add(search->distinct, result) && *result)
			g_string_append_printf(search->found, "%s%s", search->found->len ? " " : "",
					       result);
	}
	return true;
}

GS_MUST_CHECK static char *find_in_text(const GsYaml *source, const char *key, const char *text,
					const char *where, GsScope *scope, GError **error)
{
	g_auto(Search) search = { 0 };

	text = text ? text : "";
	if (!search_begin(&search, source, key, scope, error) ||
	    !search_in(&search, text, strlen(text), where, error))
		return NULL;
	return g_strdup(search.found->str);
}

GS_MUST_CHECK static char *from_file(const GsYaml *source, const char *glob, GsScope *scope,
				     GError **error)
{
	const GsScopeContext *context = gs_scope_context(scope);
	g_auto(Search) search = { 0 };

	if (!search_begin(&search, source, "find", scope, error))
		return NULL;
	gs_array_foreach (const GsEntry, entry, context->tree) {
		if (search_is_done(&search) || entry->type != GS_FILE ||
		    !gs_glob_match(glob, entry->path, NULL))
			continue;

		size_t len;
		g_autofree char *text = gs_entry_read(entry, context->store, &len, error);

		if (!text || !search_in(&search, text, len, entry->origin, error))
			return NULL;
	}
	return g_strdup(search.found->str);
}

GS_MUST_CHECK static char *from_path(const GsYaml *source, const char *pattern G_GNUC_UNUSED,
				     GsScope *scope, GError **error)
{
	g_auto(Search) search = { 0 };

	if (!search_begin(&search, source, "path", scope, error))
		return NULL;
	gs_array_foreach (const GsEntry, entry, gs_scope_context(scope)->tree)
		if (!search_is_done(&search) &&
		    !search_in(&search, entry->path, strlen(entry->path), entry->origin, error))
			return NULL;
	return g_strdup(search.found->str);
}

GS_MUST_CHECK static char *from_name(const GsYaml *source, const char *pattern G_GNUC_UNUSED,
				     GsScope *scope, GError **error)
{
	return find_in_text(source, "name", gs_scope_context(scope)->file_name, "its name", scope,
			    error);
}

GS_MUST_CHECK static char *from_folder(const GsYaml *source, const char *pattern G_GNUC_UNUSED,
				       GsScope *scope, GError **error)
{
	return find_in_text(source, "folder", gs_scope_context(scope)->top_folder, "its top folder",
			    scope, error);
}

GS_MUST_CHECK static char *from_label(const GsYaml *source, const char *pattern G_GNUC_UNUSED,
				      GsScope *scope, GError **error)
{
	return find_in_text(source, "label", gs_scope_context(scope)->label, "its label", scope,
			    error);
}

GS_MUST_CHECK static char *from_text(const GsYaml *source, const char *text, GsScope *scope,
				     GError **error)
{
	return find_in_text(source, "find", text, NULL, scope, error);
}

GS_MUST_CHECK static char *from_exists(const GsYaml *source G_GNUC_UNUSED, const char *glob,
				       GsScope *scope, GError **error G_GNUC_UNUSED)
{
	gs_array_foreach (const GsEntry, entry, gs_scope_context(scope)->tree)
		if (gs_glob_match(glob, entry->path, NULL))
			return g_strdup("yes");
	return g_strdup("");
}

/* Returns the expanded value of each test. */
GS_MUST_CHECK static GPtrArray *wanted_cells(const GPtrArray *tests, GsScope *scope, GError **error)
{
	g_autoptr(GPtrArray) wanted = gs_array_new(g_free);

	gs_array_foreach (const GsYaml, test, tests) {
		char *text = gs_template_expand(test, scope, error);

		if (!text)
			return NULL;
		g_ptr_array_add(wanted, text);
	}
	return g_steal_pointer(&wanted);
}

static bool row_matches(const GsTsv *table, size_t row, const GPtrArray *tests,
			const GPtrArray *wanted)
{
	for (unsigned i = 0; i < wanted->len; i++) {
		const GsYaml *test = gs_array_at(tests, i);

		if (!g_str_equal(gs_tsv_cell(table, row, test->key), wanted->pdata[i]))
			return false;
	}
	return true;
}

GS_MUST_CHECK static char *from_table(const GsYaml *source, const char *path, GsScope *scope,
				      GError **error)
{
	g_autoptr(GsTsv) table = gs_tsv_load(gs_scope_context(scope)->specs, path, error);

	if (!table) {
		gs_spec_fail_at(source->origin, source->line, error);
		return NULL;
	}
	g_autofree char *column = gs_template_expand_key(source, "column", NULL, scope, error);

	if (!column || !gs_fact_check_columns(source, table, path, column, error))
		return NULL;

	g_autoptr(GPtrArray) wanted = wanted_cells(row_tests(source), scope, error);
	const char *value = "";

	if (!wanted)
		return NULL;
	for (size_t row = 0; row < gs_tsv_rows(table); row++)
		if (row_matches(table, row, row_tests(source), wanted))
			value = gs_tsv_cell(table, row, column);
	return g_strdup(g_str_equal(value, "?") || g_str_equal(value, "-") ? "" : value);
}

GS_MUST_CHECK static char *from_probe(const GsYaml *source, const char *name, GsScope *scope,
				      GError **error)
{
	const GsScopeContext *context = gs_scope_context(scope);
	GsProbe probe = gs_probe_find(name, error);
	g_autofree char *value = NULL;

	if (!probe) {
		gs_spec_fail_at(source->origin, source->line, error);
		return NULL;
	}
	if (!probe(context->tree, context->store, &value, error) ||
	    (value && !gs_fact_check_plain(value, name, error)))
		return NULL;
	return g_strdup(value ? value : "");
}

GS_MUST_CHECK static char *from_hint(const GsYaml *source, const char *name, GsScope *scope,
				     GError **error)
{
	GHashTable *hints = gs_scope_context(scope)->hints;
	const char *value = hints ? g_hash_table_lookup(hints, name) : NULL;

	if (!gs_fact_check_hint(name, error)) {
		gs_spec_fail_at(source->origin, source->line, error);
		return NULL;
	}
	if (value && !gs_fact_check_plain(value, name, error))
		return NULL;
	return g_strdup(value ? value : "");
}

GS_MUST_CHECK static char *from_value(const GsYaml *source G_GNUC_UNUSED, const char *text,
				      GsScope *scope G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	return g_strdup(text);
}

GS_MUST_CHECK static char *from_fail(const GsYaml *source G_GNUC_UNUSED, const char *message,
				     GsScope *scope G_GNUC_UNUSED, GError **error)
{
	gs_fail(error, GS_ERROR_BAD_INPUT, "%s", message);
	return NULL;
}

typedef struct {
	const char *key;
	/* How the message about a contradiction names the source, unless it has a `called`. */
	const char *description;
	/* `argument` is the expanded value of `key`. */
	char *(*evaluate)(const GsYaml *source, const char *argument, GsScope *scope,
			  GError **error);
} SourceKind;

/* `value` is last, since other sources use that key too. */
static const SourceKind kinds[] = {
	{ "file", "its content", from_file },	  { "path", "its content", from_path },
	{ "name", "its name", from_name },	  { "folder", "its top folder", from_folder },
	{ "label", "its label", from_label },	  { "text", "the recipe", from_text },
	{ "exists", "its content", from_exists }, { "table", "the table", from_table },
	{ "probe", "its content", from_probe },	  { "hint", "the command line", from_hint },
	{ "fail", "the recipe", from_fail },	  { "value", "the recipe", from_value },
};

static const SourceKind *kind_of(const GsYaml *source)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (gs_yaml_get(source, kinds[i].key))
			return &kinds[i];
	return NULL;
}

static const char *describe_source(const GsYaml *source)
{
	if (gs_yaml_text(source, "called"))
		return gs_yaml_text(source, "called");
	return kind_of(source) ? kind_of(source)->description : "the recipe";
}

GS_MUST_CHECK static char *from_agreement(const GsYaml *sources, GsScope *scope, GError **error)
{
	g_autofree char *agreed = g_strdup("");
	const GsYaml *first = NULL;

	gs_yaml_foreach (source, sources) {
		g_autofree char *value = gs_fact_evaluate(source, scope, error);

		if (!value)
			return NULL;
		if (*value && !first) {
			first = source;
			g_free(agreed);
			agreed = g_steal_pointer(&value);
		} else if (*value && !gs_version_within(value, agreed) &&
			   !gs_version_within(agreed, value)) {
			gs_fail(error, GS_ERROR_BAD_INPUT, "%s says %s, but %s says %s",
				describe_source(first), agreed, describe_source(source), value);
			return NULL;
		}
	}
	return g_steal_pointer(&agreed);
}

GS_MUST_CHECK static char *evaluate_source(const GsYaml *source, GsScope *scope, GError **error)
{
	const SourceKind *kind = kind_of(source);
	bool holds;

	if (source->text)
		return gs_template_expand(source, scope, error);
	if (!gs_scope_test_when(scope, source, &holds, error))
		return NULL;
	if (!holds)
		return g_strdup("");
	if (gs_yaml_get(source, "agree"))
		return from_agreement(gs_yaml_get(source, "agree"), scope, error);
	if (!kind) {
		gs_yaml_fail(source, error, "a fact needs a source, such as 'file' or 'value'");
		return NULL;
	}
	g_autofree char *argument = gs_template_expand_key(source, kind->key, NULL, scope, error);

	if (!argument)
		return NULL;
	return kind->evaluate(source, argument, scope, error);
}

char *gs_fact_evaluate(const GsYaml *definition, GsScope *scope, GError **error)
{
	gs_yaml_foreach (source, definition) {
		char *value = evaluate_source(source, scope, error);

		if (!value || *value)
			return value;
		g_free(value);
	}
	return g_strdup("");
}
