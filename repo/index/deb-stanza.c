#include "repo/index/deb-stanza.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

#define NAME "[a-z0-9][a-z0-9.+_-]{0,99}"
#define VERSION "(\\d{1,9}:)?[A-Za-z0-9][A-Za-z0-9.+~-]{0,99}"
#define RELATION(operators) " ?" NAME "(:[a-z0-9-]+)? ?(\\( ?(" operators ") ?" VERSION " ?\\))? ?"
#define ANY_RELATION RELATION("<<|<=|=|>=|>>|<|>")
#define CHOICE ANY_RELATION "(\\|" ANY_RELATION ")*"

/* A field that apt or the gate parses. `pattern` is for each of the items between its commas. */
typedef struct {
	const char *name;
	const char *pattern;
	bool is_required;
} KnownField;

static const KnownField known_fields[] = {
	{ "Package", NAME, true },
	{ "Version", "(\\d{1,9}:)?\\d[A-Za-z0-9.+~-]{0,99}(?<!-)", true },
	{ "Architecture", "[a-z0-9-]+", true },
	{ "Multi-Arch", "no|same|foreign|allowed", false },
	{ "Pre-Depends", CHOICE, false },
	{ "Depends", CHOICE, false },
	{ "Recommends", CHOICE, false },
	{ "Suggests", CHOICE, false },
	{ "Enhances", CHOICE, false },
	{ "Provides", RELATION("="), false },
	{ "Conflicts", ANY_RELATION, false },
	{ "Breaks", ANY_RELATION, false },
	{ "Replaces", ANY_RELATION, false },
};

/* These say where the file is and what it holds, or belong to dpkg's and apt's own databases. */
static const char *const dropped_fields[] = {
	"filename", "size",	 "md5sum",	    "sha1",	"sha256",   "sha512",
	"status",   "conffiles", "description-md5", "optional", "revision", NULL,
};

typedef struct {
	char *name;
	GString *value;
} Field;

static void field_free(Field *field)
{
	g_string_free(field->value, TRUE);
	g_free(field->name);
	g_free(field);
}

static Field *find_field(const GPtrArray *fields, const char *name)
{
	gs_array_foreach (Field, field, fields)
		if (g_ascii_strcasecmp(field->name, name) == 0)
			return field;
	return NULL;
}

GS_MUST_CHECK static bool add_line(GPtrArray *fields, char *line, GError **error)
{
	enum {
		MAX_FIELDS = 200
	};
	Field *last = gs_array_at(fields, fields->len - 1);
	size_t len = strspn(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");

	if (!*g_strchomp(line))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "it has an empty line between fields");
	if (*line == ' ' && last) {
		g_string_append_printf(last->value, "\n%s", line);
		return true;
	}
	if (!g_ascii_isalnum(*line) || line[len] != ':' || fields->len == MAX_FIELDS)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "\"%.60s\" is not a field", line);
	line[len] = '\0';
	if (find_field(fields, line))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "it has the field %.60s twice", line);

	Field field = { g_strdup(line), g_string_new(g_strchug(line + len + 1)) };

	g_ptr_array_add(fields, g_memdup2(&field, sizeof field));
	return true;
}

GS_MUST_CHECK static GPtrArray *parse(const char *control, GError **error)
{
	g_autoptr(GPtrArray) fields = gs_array_new(field_free);
	g_autofree char *text = g_strstrip(g_utf8_make_valid(control, -1));
	char *rest = text;

	/* apt prints descriptions on the terminal as they are. */
	for (char *at = text; *at; at++)
		if (*at != '\n' && g_ascii_iscntrl(*at))
			*at = ' ';
	for (char *line; (line = strsep(&rest, "\n"));)
		if (!add_line(fields, line, error))
			return NULL;
	return g_steal_pointer(&fields);
}

GS_MUST_CHECK static bool append_known(GString *stanza, const KnownField *known, const Field *field,
				       GError **error)
{
	g_autoptr(GPtrArray) words = gs_text_words(field ? field->value->str : "");
	g_autofree char *value = gs_strings_join(words, " ");
	g_autofree char *pattern = g_strdup_printf("^(%s)\\z", known->pattern);
	g_auto(GStrv) items = g_strsplit(value, ",", strstr(known->pattern, "\\(") ? -1 : 1);

	if (!*value)
		return !known->is_required ||
		       gs_fail(error, GS_ERROR_BAD_INPUT, "it has no %s", known->name);
	for (char **item = items; *item; item++)
		if (!g_regex_match_simple(pattern, *item, G_REGEX_RAW, 0))
			return gs_fail(error, GS_ERROR_BAD_INPUT, "\"%.120s\" is not valid in %s",
				       g_strstrip(*item), known->name);
	g_string_append_printf(stanza, "%s: %s\n", known->name, value);
	return true;
}

static void append_other(GString *stanza, const Field *field)
{
	g_autofree char *name = g_ascii_strdown(field->name, -1);

	if (field->value->len > 0 && !g_strv_contains(dropped_fields, name))
		g_string_append_printf(stanza, "%s: %s\n",
				       g_str_equal(name, "description") ? "Description"
									: field->name,
				       field->value->str);
}

GS_MUST_CHECK static bool append_fields(GString *stanza, GPtrArray *fields, GError **error)
{
	const Field *essential = find_field(fields, "Essential");

	if (essential && g_ascii_strcasecmp(essential->value->str, "no") != 0)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "it says Essential, so apt would install it on every client");
	for (size_t i = 0; i < G_N_ELEMENTS(known_fields); i++) {
		Field *field = find_field(fields, known_fields[i].name);

		if (!append_known(stanza, &known_fields[i], field, error))
			return false;
		g_ptr_array_remove(fields, field);
	}
	gs_array_foreach (const Field, field, fields)
		append_other(stanza, field);
	return true;
}

char *gs_deb_stanza_from_control(const char *control, GError **error)
{
	g_autoptr(GPtrArray) fields = parse(control, error);
	g_autoptr(GString) stanza = g_string_new(NULL);

	if (fields && append_fields(stanza, fields, error))
		return g_string_free(g_steal_pointer(&stanza), FALSE);
	gs_fail_in(error, "its control file");
	return NULL;
}
