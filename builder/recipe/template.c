#include "builder/recipe/template.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

enum {
	MAX_DEPTH = 32
};

typedef struct {
	const char *text;
	const char *origin;
	/* Of the text's start. */
	unsigned line;
	const char *at;
	int depth;
} Cursor;

static bool fail_here(const Cursor *cursor, const char *position, GError **error)
{
	unsigned line = cursor->line;

	for (const char *character = cursor->text; character < position; character++)
		line += *character == '\n';
	return gs_spec_fail_at(cursor->origin, line, error);
}

/* Widens a tag that is alone on its line, perhaps after a #, to the whole line. */
static void widen_to_line(const Cursor *cursor, const char **start, const char **end)
{
	const char *before = *start;
	const char *after = *end + strspn(*end, " \t");

	while (before > cursor->at && strchr(" \t#", before[-1]))
		before--;
	if ((before == cursor->text || before[-1] == '\n') && (*after == '\n' || !*after)) {
		*start = before;
		*end = after + (*after == '\n');
	}
}

/* Copies text up to the next tag and moves past that. *tag is NULL at the end. */
static bool next_tag(Cursor *cursor, GString *out, char **tag, const char **position,
		     GError **error)
{
	const char *start = strstr(cursor->at, "{{");

	if (!start) {
		if (out)
			g_string_append(out, cursor->at);
		*position = cursor->at = strchr(cursor->at, '\0');
		return true;
	}
	/* As in the shell's ${{{name}}}. */
	while (start[2] == '{')
		start++;
	*position = start;

	const char *end = strstr(start, "}}");

	if (!end)
		return gs_fail(error, GS_ERROR_SPEC, "{{ is never closed") ||
		       fail_here(cursor, start, error);
	*tag = g_strstrip(g_strndup(start + 2, end - start - 2));
	end += 2;
	if ((**tag && strchr("#/>", **tag)) || g_str_equal(*tag, "else"))
		widen_to_line(cursor, &start, &end);
	else if (g_str_has_prefix(*tag, "hooks"))
		widen_to_line(cursor, &start, &(const char *){ end });
	if (out)
		g_string_append_len(out, cursor->at, start - cursor->at);
	cursor->at = end;
	return true;
}

static bool expand_until(Cursor *cursor, GsScope *scope, GString *out, const char *closing,
			 bool *met_else, GError **error);
static bool expand_file(const char *path, GsScope *scope, int depth, GString *out, GError **error);

static bool expand_if(Cursor *cursor, bool holds, GsScope *scope, GString *out, GError **error)
{
	bool met_else = false;

	return expand_until(cursor, scope, holds ? out : NULL, "/if", &met_else, error) &&
	       (!met_else || expand_until(cursor, scope, holds ? NULL : out, "/if", NULL, error));
}

static GsScope *scope_for_word(GsScope *scope, const GPtrArray *words, unsigned index)
{
	GsScope *inner = gs_scope_nest(scope, NULL);
	g_autofree char *number = g_strdup_printf("%u", index);

	gs_scope_set(inner, "item", words->pdata[index]);
	gs_scope_set(inner, "index", number);
	return inner;
}

static bool expand_each(Cursor *cursor, const char *list, GsScope *scope, GString *out,
			GError **error)
{
	g_autoptr(GPtrArray) words = gs_text_words(list ? list : "");

	for (unsigned i = 0; i < words->len; i++) {
		g_autoptr(GsScope) inner = scope_for_word(scope, words, i);
		Cursor again = *cursor;

		if (!expand_until(&again, inner, out, "/each", NULL, error))
			return false;
	}
	return expand_until(cursor, scope, NULL, "/each", NULL, error);
}

static bool expand_fact(const char *name, GsScope *scope, GString *out, GError **error)
{
	const char *value;

	if (!gs_scope_get(scope, name, &value, error))
		return false;
	if (!value && !g_str_has_prefix(name, "offered_"))
		return gs_fail(error, GS_ERROR_SPEC, "there is no fact '%s'", name);
	g_string_append(out, value ? value : "");
	return true;
}

/* With `out` NULL it only finds the end of a branch that is not taken. */
static bool expand_tag(Cursor *cursor, const char *tag, const char *position, GsScope *scope,
		       GString *out, GError **error)
{
	const char *argument = tag + strcspn(tag, " ");
	const char *list = NULL;
	bool holds = false;

	argument += strspn(argument, " ");
	if (g_str_has_prefix(tag, "#if "))
		return (!out || gs_scope_test(scope, argument, &holds, error) ||
			fail_here(cursor, position, error)) &&
		       expand_if(cursor, holds, scope, out, error);
	if (g_str_has_prefix(tag, "#each "))
		return (!out || gs_scope_get(scope, argument, &list, error)) &&
		       expand_each(cursor, list, scope, out, error);
	if (*tag == '#' || *tag == '/' || g_str_equal(tag, "else"))
		return gs_fail(error, GS_ERROR_SPEC, "{{%s}} is out of place", tag) ||
		       fail_here(cursor, position, error);
	return !out ||
	       (*tag == '>' ? expand_file(argument, scope, cursor->depth + 1, out, error)
			    : expand_fact(tag, scope, out, error)) ||
	       fail_here(cursor, position, error);
}

static bool expand_until(Cursor *cursor, GsScope *scope, GString *out, const char *closing,
			 bool *met_else, GError **error)
{
	const char *opened = cursor->at;

	if (++cursor->depth > MAX_DEPTH)
		return gs_fail(error, GS_ERROR_FAILED, "%s: templates nest more than %d deep",
			       cursor->origin, MAX_DEPTH);
	for (;;) {
		g_autofree char *tag = NULL;
		const char *position;

		if (!next_tag(cursor, out, &tag, &position, error))
			return false;
		if (!tag && closing)
			return gs_fail(error, GS_ERROR_SPEC, "{{%s}} is missing", closing) ||
			       fail_here(cursor, opened - 1, error);
		if (!tag || g_strcmp0(tag, closing) == 0)
			break;
		if (met_else && g_str_equal(tag, "else")) {
			*met_else = true;
			break;
		}
		if (!expand_tag(cursor, tag, position, scope, out, error))
			return false;
	}
	cursor->depth--;
	return true;
}

static bool expand_file(const char *path, GsScope *scope, int depth, GString *out, GError **error)
{
	const GsSpecFile *file = gs_specs_get(gs_scope_evidence(scope)->specs, path, error);

	return file && expand_until(&(Cursor){ file->text, file->origin, 1, file->text, depth },
				    scope, out, NULL, NULL, error);
}

char *gs_template_expand_file(const char *path, GsScope *scope, GError **error)
{
	g_autoptr(GString) expanded = g_string_new(NULL);

	if (!expand_file(path, scope, 0, expanded, error))
		return NULL;

	GString *out = g_string_new(NULL);

	for (const char *line = expanded->str, *next; *line; line = next) {
		next = strchrnul(line, '\n');
		next += *next == '\n';
		if (!g_str_has_prefix(line + strspn(line, " \t"), "# shellcheck"))
			g_string_append_len(out, line, next - line);
	}
	return g_string_free(out, FALSE);
}

char *gs_template_expand(const GsYaml *text, GsScope *scope, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	Cursor cursor = { text->text, text->origin, text->line, text->text, 0 };

	if (!expand_until(&cursor, scope, out, NULL, NULL, error))
		return NULL;
	return g_string_free(g_steal_pointer(&out), FALSE);
}

char *gs_template_expand_key(const GsYaml *map, const char *key, const char *fallback,
			     GsScope *scope, GError **error)
{
	const GsYaml *text = gs_yaml_get(map, key);

	if (!text && !fallback)
		gs_yaml_fail(map, error, "'%s' is missing", key);
	return text ? gs_template_expand(text, scope, error) : g_strdup(fallback);
}

bool gs_items_visit(const GsYaml *list, GsScope *scope, GsItemVisitor visit, void *context,
		    GError **error)
{
	gs_yaml_foreach (item, list) {
		const char *each = gs_yaml_text(item, "each");
		const char *value = NULL;

		if (each && !gs_scope_get(scope, each, &value, error))
			return false;

		g_autoptr(GPtrArray) words = gs_text_words(value ? value : "");

		for (unsigned i = 0; i < (each ? words->len : 1); i++) {
			g_autoptr(GsScope) inner = each ? scope_for_word(scope, words, i) : NULL;
			GsScope *used = inner ? inner : scope;
			bool holds;

			if (!gs_scope_test_when(used, item, &holds, error) ||
			    (holds && !visit(item, used, context, error)))
				return false;
		}
	}
	return true;
}

static bool add_text(const GsYaml *item, GsScope *scope, void *strings, GError **error)
{
	g_autofree char *text = item->text
					? gs_template_expand(item, scope, error)
					: gs_template_expand_key(item, "value", NULL, scope, error);

	if (text && *g_strstrip(text))
		gs_strings_add(strings, text);
	return text != NULL;
}

bool gs_items_expand(const GsYaml *list, GsScope *scope, GPtrArray *strings, GError **error)
{
	return gs_items_visit(list, scope, add_text, strings, error);
}

char *gs_template_render(const GsSpecs *specs, const char *path, GHashTable *facts, GError **error)
{
	GsEvidence evidence = { .specs = specs };
	g_autoptr(GsScope) scope = gs_scope_new(&evidence, facts, NULL);

	return gs_template_expand_file(path, scope, error);
}
