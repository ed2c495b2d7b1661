#include "builder/base/text.h"
#include "builder/recipe/template.h"

static char *expand(const char *text, GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	GsEvidence evidence = { 0 };
	GsYaml node = { .origin = "r.yaml", .line = 10, .text = (char *)text };

	gs_facts_set(facts, "version", "9.10");
	gs_facts_set(facts, "modules", "nvidia  nvidia-uvm");
	gs_facts_set(facts, "empty", "");
	gs_facts_set(facts, "braces", "{{version}}");

	g_autoptr(GsScope) scope = gs_scope_new(&evidence, facts, NULL);

	return gs_template_expand(&node, scope, error);
}

static void test_expansions(void)
{
	static const char *const cases[][2] = {
		{ "cuda-{{version}}", "cuda-9.10" },
		{ "${{{version}}}", "${9.10}" },
		{ "{{braces}}", "{{version}}" },
		{ "{{#if version > 9.9}}new{{else}}old{{/if}}", "new" },
		{ "{{#if empty}}{{unknown}}{{else}}no{{/if}}", "no" },
		{ "{{#if !unknown and version != 9.1}}yes{{/if}}", "yes" },
		{ "{{#each modules}}{{index}}={{item}};{{/each}}", "0=nvidia;1=nvidia-uvm;" },
		{ "{{#each modules}}{{#if item = nvidia}}{{item}}{{/if}}{{/each}}", "nvidia" },
		{ "a{{#each empty}}{{#each modules}}b{{/each}}{{/each}}", "a" },
		{ "a\n\t# {{#if version}}\nb\n# {{/if}}\nc\n", "a\nb\nc\n" },
		{ "a # {{#if version}}\nb{{/if}}", "a # \nb" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *text = expand(cases[i][0], &error);

		g_assert_no_error(error);
		g_assert_cmpstr(text, ==, cases[i][1]);
	}
}

static void test_mistakes_name_their_line(void)
{
	static const char *const cases[][2] = {
		{ "a\n{{verison}}", "r.yaml:11: there is no fact 'verison'" },
		{ "{{version", "r.yaml:10: {{ is never closed" },
		{ "\n{{#if version}}\na", "r.yaml:11: {{/if}} is missing" },
		{ "{{#if version}}{{/each}}", "r.yaml:10: {{/each}} is out of place" },
		{ "{{#if version>9}}{{/if}}", "r.yaml:10: 'version>9' is no condition" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *text = expand(cases[i][0], &error);

		g_assert_null(text);
		g_assert_error(error, GS_ERROR, GS_ERROR_SPEC);

		g_autofree char *start = g_strndup(error->message, strlen(cases[i][1]));

		g_assert_cmpstr(start, ==, cases[i][1]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/template/expansions", test_expansions);
	g_test_add_func("/template/mistakes-name-their-line", test_mistakes_name_their_line);
	return g_test_run();
}
