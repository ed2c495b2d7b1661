#include "builder/recipe/template.h"

#include "builder/base/array.h"
#include "builder/recipe/condition.h"

enum {
	MAX_DEPTH = 32
};

/* Each line of this file is the start of lines that are written for a linter alone. */
#define LINT_DIRECTIVES "lint-directives.txt"

/* A position in one template. */
typedef struct {
	const char *text;
	const char *origin;
	/* The line of `origin` on which the text starts. */
	unsigned line;
	const char *at;
	int depth;
} Cursor;

/* What to do with the text that a cursor passes. */
typedef struct {
	GsScope *scope;
	/* NULL in a branch that is not taken, where names are checked but not evaluated. */
	GString *out;
	/* Unless this is NULL, each name is listed in it and not checked. */
	GPtrArray *uses;
} Pass;

typedef struct {
	/* What is between the braces, without blanks around it; NULL at the end of the text. */
	char *text;
	const char *position;
} Tag;

static void tag_clear(Tag *tag)
{
	g_free(tag->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tag, tag_clear)

static unsigned line_of(const Cursor *cursor, const char *position)
{
	unsigned line = cursor->line;

	for (const char *character = cursor->text; character < position; character++)
		line += *character == '\n';
	return line;
}

/* Puts the file and line before the error's message, and returns false. */
static bool fail_here(const Cursor *cursor, const char *position, GError **error)
{
	return gs_spec_fail_at(cursor->origin, line_of(cursor, position), error);
}

static Pass without_output(Pass pass)
{
	pass.out = NULL;
	return pass;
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

static bool is_fact_tag(const char *tag)
{
	return *tag != '#' && *tag != '/' && *tag != '>' && !g_str_equal(tag, "else");
}

/* Copies the text up to the next tag, and moves past that tag. */
GS_MUST_CHECK static bool next_tag(Cursor *cursor, Pass pass, Tag *tag, GError **error)
{
	const char *start = strstr(cursor->at, "{{");

	if (!start) {
		if (pass.out)
			g_string_append(pass.out, cursor->at);
		tag->position = cursor->at = strchr(cursor->at, '\0');
		return true;
	}
	/* The innermost braces count, as in the shell's ${{{name}}}. */
	while (start[2] == '{')
		start++;
	tag->position = start;

	const char *end = strstr(start, "}}");

	if (!end) {
		gs_fail(error, GS_ERROR_SPEC, "{{ is never closed");
		return fail_here(cursor, start, error);
	}
	tag->text = g_strstrip(g_strndup(start + 2, end - start - 2));
	end += 2;

	const char *line_end = end;

	if (!is_fact_tag(tag->text))
		widen_to_line(cursor, &start, &end);
	else if (gs_scope_is_block(pass.scope, tag->text))
		widen_to_line(cursor, &start, &line_end);
	if (pass.out)
		g_string_append_len(pass.out, cursor->at, start - cursor->at);
	cursor->at = end;
	return true;
}

static void fact_use_free(GsFactUse *use)
{
	g_free(use->name);
	g_free(use->operand);
	g_free(use);
}

GPtrArray *gs_fact_uses_new(void)
{
	return gs_array_new(fact_use_free);
}

/* Lists or checks a name whose value is not needed. */
GS_MUST_CHECK static bool note_name(const Cursor *cursor, const Tag *tag, const char *name,
				    const char *operand, Pass pass, GError **error)
{
	if (!pass.uses)
		return gs_scope_check_declared(pass.scope, name, error);

	GsFactUse *use = g_new(GsFactUse, 1);

	*use = (GsFactUse){ .name = g_strdup(name),
			    .operand = g_strdup(operand),
			    .is_inserted = tag->text && is_fact_tag(tag->text),
			    .origin = cursor->origin,
			    .line = line_of(cursor, tag->position) };
	g_ptr_array_add(pass.uses, use);
	return true;
}

GS_MUST_CHECK static bool note_condition(const Cursor *cursor, const Tag *tag,
					 const char *condition, Pass pass, GError **error)
{
	g_autoptr(GPtrArray) clauses = gs_condition_parse(condition, error);

	if (!clauses)
		return false;
	gs_array_foreach (const GsClause, clause, clauses)
		if (clause->fact &&
		    !note_name(cursor, tag, clause->fact, clause->operand, pass, error))
			return false;
	return true;
}

GS_MUST_CHECK static bool expand_until(Cursor *cursor, Pass pass, const char *closing,
				       bool *met_else, GError **error);

GS_MUST_CHECK static bool expand_file(const char *path, Pass pass, int depth, GError **error)
{
	const GsSpecFile *file = gs_specs_get(gs_scope_context(pass.scope)->specs, path, error);

	if (!file)
		return false;

	Cursor cursor = { file->text, file->origin, 1, file->text, depth };

	return expand_until(&cursor, pass, NULL, NULL, error);
}

GS_MUST_CHECK static bool expand_if(Cursor *cursor, const Tag *tag, const char *condition,
				    Pass pass, GError **error)
{
	bool holds = false;
	bool met_else = false;

	if (pass.out ? !gs_scope_test(pass.scope, condition, &holds, error)
		     : !note_condition(cursor, tag, condition, pass, error))
		return fail_here(cursor, tag->position, error);
	if (!expand_until(cursor, holds ? pass : without_output(pass), "/if", &met_else, error))
		return false;
	if (!met_else)
		return true;
	return expand_until(cursor, holds ? without_output(pass) : pass, "/if", NULL, error);
}

/* Expands the body of an {{#each}} once, and moves past its end. */
GS_MUST_CHECK static bool expand_body(Cursor *cursor, Pass pass, const char *word, unsigned index,
				      GError **error)
{
	g_autoptr(GsScope) inner = gs_scope_nest_item(pass.scope, word, index);

	pass.scope = inner;
	return expand_until(cursor, pass, "/each", NULL, error);
}

GS_MUST_CHECK static bool expand_each(Cursor *cursor, const Tag *tag, const char *name, Pass pass,
				      GError **error)
{
	g_autoptr(GPtrArray) words = pass.out ? gs_scope_words(pass.scope, name, error) : NULL;
	const Cursor body = *cursor;

	if (pass.out ? !words : !note_name(cursor, tag, name, NULL, pass, error))
		return fail_here(cursor, tag->position, error);
	if (!words || words->len == 0)
		return expand_body(cursor, without_output(pass), "", 0, error);
	for (unsigned i = 0; i < words->len; i++) {
		*cursor = body;
		if (!expand_body(cursor, pass, words->pdata[i], i, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static bool expand_fact(const Cursor *cursor, const Tag *tag, Pass pass,
				      GError **error)
{
	const char *value;

	if (!pass.out)
		return note_name(cursor, tag, tag->text, NULL, pass, error);
	if (!gs_scope_get(pass.scope, tag->text, &value, error))
		return false;
	if (value) {
		g_string_append(pass.out, value);
		return true;
	}
	if (!gs_scope_check_declared(pass.scope, tag->text, error))
		return false;
	return gs_fail(error, GS_ERROR_SPEC,
		       "there is no fact '%s' here; only another recipe, package or place has it",
		       tag->text);
}

GS_MUST_CHECK static bool expand_tag(Cursor *cursor, const Tag *tag, Pass pass, GError **error)
{
	const char *argument = tag->text + strcspn(tag->text, " ");
	bool done;

	argument += strspn(argument, " ");
	if (g_str_has_prefix(tag->text, "#if "))
		return expand_if(cursor, tag, argument, pass, error);
	if (g_str_has_prefix(tag->text, "#each "))
		return expand_each(cursor, tag, argument, pass, error);
	if (*tag->text == '>')
		done = expand_file(argument, pass, cursor->depth + 1, error);
	else if (is_fact_tag(tag->text))
		done = expand_fact(cursor, tag, pass, error);
	else
		done = gs_fail(error, GS_ERROR_SPEC, "{{%s}} is out of place", tag->text);
	return done || fail_here(cursor, tag->position, error);
}

/*
 * Stops after the tag `closing`, or at the end of the text if that is NULL. Unless `met_else` is
 * NULL, it also stops after an {{else}}.
 */
static bool expand_until(Cursor *cursor, Pass pass, const char *closing, bool *met_else,
			 GError **error)
{
	const char *opened = cursor->at;

	if (++cursor->depth > MAX_DEPTH)
		return gs_fail(error, GS_ERROR_FAILED, "%s: templates nest more than %d deep",
			       cursor->origin, MAX_DEPTH);
	for (;;) {
		g_auto(Tag) tag = { 0 };

		if (!next_tag(cursor, pass, &tag, error))
			return false;
		if (!tag.text && closing) {
			gs_fail(error, GS_ERROR_SPEC, "{{%s}} is missing", closing);
			return fail_here(cursor, opened - 1, error);
		}
		if (!tag.text || g_strcmp0(tag.text, closing) == 0)
			break;
		if (met_else && g_str_equal(tag.text, "else")) {
			*met_else = true;
			break;
		}
		if (!expand_tag(cursor, &tag, pass, error))
			return false;
	}
	cursor->depth--;
	return true;
}

static Cursor cursor_at_start(const GsYaml *text)
{
	return (Cursor){ text->text, text->origin, text->line, text->text, 0 };
}

char *gs_template_expand(const GsYaml *text, GsScope *scope, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	Cursor cursor = cursor_at_start(text);

	if (!expand_until(&cursor, (Pass){ .scope = scope, .out = out }, NULL, NULL, error))
		return NULL;
	return g_string_free(g_steal_pointer(&out), FALSE);
}

char *gs_template_expand_key(const GsYaml *map, const char *key, const char *fallback,
			     GsScope *scope, GError **error)
{
	const GsYaml *text = gs_yaml_get(map, key);

	if (text)
		return gs_template_expand(text, scope, error);
	if (!fallback)
		gs_yaml_fail(map, error, "'%s' is missing", key);
	return g_strdup(fallback);
}

static bool starts_with_any(const char *line, char **prefixes)
{
	for (char **prefix = prefixes; *prefix; prefix++)
		if (**prefix && strncmp(line, *prefix, strlen(*prefix)) == 0)
			return true;
	return false;
}

GS_MUST_CHECK static char *without_lint_directives(const char *text, const GsSpecs *specs,
						   GError **error)
{
	const GsSpecFile *directives = gs_specs_get(specs, LINT_DIRECTIVES, error);

	if (!directives)
		return NULL;

	g_auto(GStrv) prefixes = g_strsplit(directives->text, "\n", -1);
	GString *out = g_string_new(NULL);

	for (const char *line = text, *next; *line; line = next) {
		next = strchrnul(line, '\n');
		next += *next == '\n';
		if (!starts_with_any(line + strspn(line, " \t"), prefixes))
			g_string_append_len(out, line, next - line);
	}
	return g_string_free(out, FALSE);
}

char *gs_template_expand_file(const char *path, GsScope *scope, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (!expand_file(path, (Pass){ .scope = scope, .out = out }, 0, error))
		return NULL;
	return without_lint_directives(out->str, gs_scope_context(scope)->specs, error);
}

char *gs_template_render(const GsSpecs *specs, const char *path, GHashTable *facts, GError **error)
{
	GsScopeContext context = { .specs = specs };
	g_autoptr(GsScope) scope = gs_scope_new(&context, facts, NULL);

	return gs_template_expand_file(path, scope, error);
}

bool gs_template_list_uses(const GsYaml *text, const GsSpecs *specs, GPtrArray *uses,
			   GError **error)
{
	GsScopeContext context = { .specs = specs };
	g_autoptr(GsScope) scope = gs_scope_new(&context, NULL, NULL);
	Cursor cursor = cursor_at_start(text);

	return expand_until(&cursor, (Pass){ .scope = scope, .uses = uses }, NULL, NULL, error);
}

bool gs_template_list_file_uses(const char *path, const GsSpecs *specs, GPtrArray *uses,
				GError **error)
{
	GsScopeContext context = { .specs = specs };
	g_autoptr(GsScope) scope = gs_scope_new(&context, NULL, NULL);

	return expand_file(path, (Pass){ .scope = scope, .uses = uses }, 0, error);
}

bool gs_template_list_condition_uses(const GsYaml *condition, GPtrArray *uses, GError **error)
{
	Cursor cursor = cursor_at_start(condition);
	Tag no_tag = { .position = cursor.text };

	if (!note_condition(&cursor, &no_tag, condition->text, (Pass){ .uses = uses }, error))
		return fail_here(&cursor, cursor.text, error);
	return true;
}
