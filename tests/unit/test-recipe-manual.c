/* These tests keep docs/recipes.md in step with the code. They run from the top of the source. */
#include "builder/base/array.h"
#include "builder/recipe/declarations.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/schema.h"

static char *read_source(const char *path)
{
	g_autoptr(GError) error = NULL;
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, &error);
	g_assert_no_error(error);
	return text;
}

/* Returns the first group of each match, and fails if there is none. */
static GPtrArray *find_all(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GPtrArray *found = gs_array_new(g_free);

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL))
		g_ptr_array_add(found, g_match_info_fetch(match, 1));
	g_assert_cmpuint(found->len, >, 0);
	return found;
}

/* Returns the words that the inner pattern finds in what the outer one finds in the manual. */
static GPtrArray *find_in_manual(const char *outer, const char *inner)
{
	g_autofree char *manual = read_source("docs/recipes.md");
	g_autoptr(GPtrArray) parts = find_all(outer, manual);
	g_autofree char *joined = gs_strings_join(parts, "\n");

	return find_all(inner, joined);
}

static char *sorted_text(GPtrArray *words)
{
	gs_array_sort(words, (GCompareFunc)strcmp);
	return gs_strings_join(words, " ");
}

static void test_every_key_is_described(void)
{
	/* A key is written as `key`, `key: VALUE` or `{key: VALUE, other: VALUE}`. */
	g_autoptr(GPtrArray) described =
		find_in_manual("\\A(.*)", "(?:`|`{|, )([a-z-]+)(?=`|: [^`\n]*`)");
	g_autoptr(GPtrArray) keys = gs_schema_keys();

	g_assert_true(gs_strings_contain(keys, "called"));
	g_assert_true(gs_strings_contain(keys, "unowned-folders"));
	gs_array_foreach (const char, key, keys)
		if (!gs_strings_contain(described, key))
			g_test_fail_printf("docs/recipes.md lacks the key '%s'", key);
}

static void add_copy(void *name, void *value G_GNUC_UNUSED, void *names)
{
	gs_strings_add(names, name);
}

static void test_header_check_and_manual_have_the_same_facts(void)
{
	g_autofree char *header = read_source("builder/recipe/fact-names.h");
	g_autoptr(GPtrArray) defined =
		find_all("^#define GS_FACT_(?!PREFIX)\\w+ \"(\\w+)\"", header);
	g_autoptr(GPtrArray) described =
		find_in_manual("^\\| Fact \\| Meaning \\|$(.*?)\n\n", "(?:^\\| |\\G, )`(\\w+)`");
	g_autoptr(GHashTable) engine = gs_declarations_of_engine();
	g_autoptr(GPtrArray) declared = gs_array_new(g_free);

	g_hash_table_foreach(engine, add_copy, declared);
	g_assert_true(gs_strings_remove(described, GS_FACT_PREFIX_OFFERED "W"));

	g_autofree char *in_header = sorted_text(defined);
	g_autofree char *in_manual = sorted_text(described);
	g_autofree char *in_check = sorted_text(declared);

	g_assert_cmpstr(in_manual, ==, in_header);
	g_assert_cmpstr(in_check, ==, in_header);
}

static void test_every_hint_is_described(void)
{
	static const char *const hints[] = { GS_HINTS };
	g_autoptr(GPtrArray) described = find_in_manual("^\\| `{hint: NAME}` ([^\n]*)", "`(\\w+)`");

	g_assert_cmpuint(described->len, ==, G_N_ELEMENTS(hints));
	for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
		g_assert_true(gs_strings_contain(described, hints[i]));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/recipe-manual/every-key-is-described", test_every_key_is_described);
	g_test_add_func("/recipe-manual/header-check-and-manual-have-the-same-facts",
			test_header_check_and_manual_have_the_same_facts);
	g_test_add_func("/recipe-manual/every-hint-is-described", test_every_hint_is_described);
	return g_test_run();
}
