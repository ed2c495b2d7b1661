/* These tests expand templates and conditions against a few fixed facts. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/template.h"

static char *expand(const char *text, GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GHashTable) known = gs_facts_new();
	g_autoptr(GHashTable) optional = gs_facts_new();
	GsScopeContext context = { .known_facts = known, .optional_facts = optional };
	GsYaml yaml = { .origin = "r.yaml", .line = 10, .text = (char *)text };

	gs_facts_set(known, "elsewhere", "");
	gs_facts_set(known, "optional", "");
	gs_facts_set(optional, "optional", "");
	gs_facts_set(facts, "version", "9.10");
	gs_facts_set(facts, "modules", "nvidia  nvidia-uvm");
	gs_facts_set(facts, "empty", "");
	gs_facts_set(facts, "braces", "{{version}}");

	g_autoptr(GsScope) scope = gs_scope_new(&context, facts, NULL);

	gs_scope_set_block(scope, "block", "a\nb");
	return gs_template_expand(&yaml, scope, error);
}

static void test_expansions(void)
{
	static const char *const cases[][2] = {
		{ "cuda-{{version}}", "cuda-9.10" },
		{ "${{{version}}}", "${9.10}" },
		{ "{{braces}}", "{{version}}" },
		{ "{{#if version > 9.9}}new{{else}}old{{/if}}", "new" },
		{ "{{#if empty}}{{elsewhere}}{{else}}no{{/if}}", "no" },
		{ "{{#if !elsewhere and version != 9.1}}yes{{/if}}", "yes" },
		{ "{{#each modules}}{{index}}={{item}};{{/each}}", "0=nvidia;1=nvidia-uvm;" },
		{ "{{#each modules}}{{#if item = nvidia}}{{item}}{{/if}}{{/each}}", "nvidia" },
		{ "a{{#each empty}}{{#each modules}}b{{/each}}{{/each}}", "a" },
		{ "a\n\t# {{#if version}}\nb\n# {{/if}}\nc\n", "a\nb\nc\n" },
		{ "a # {{#if version}}\nb{{/if}}", "a # \nb" },
		{ "<{{optional}}>", "<>" },
		{ "<{{#each elsewhere}}{{item}}{{index}}{{/each}}>", "<>" },
		{ "{{#if version >= 9.10 and version <= 9.10}}same{{/if}}", "same" },
		{ "{{#if version < 9.9}}old{{/if}}{{#if !version}}none{{/if}}", "" },
		{ "x\n\t# {{block}}\ny", "x\na\nb\ny" },
		{ "x # {{block}}", "x # a\nb" },
		{ "# {{version}}\n", "# 9.10\n" },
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
		{ "a\n{{verison}}",
		  "r.yaml:11: there is no fact 'verison'; did you mean 'version'?" },
		{ "{{#if typo}}{{/if}}", "r.yaml:10: there is no fact 'typo'" },
		{ "{{#if !typo}}{{/if}}", "r.yaml:10: there is no fact 'typo'" },
		{ "{{#if empty and typo < 5}}{{/if}}", "r.yaml:10: there is no fact 'typo'" },
		{ "\n{{#each typo}}{{/each}}", "r.yaml:11: there is no fact 'typo'" },
		{ "{{#if empty}}\n{{typo}}{{/if}}", "r.yaml:11: there is no fact 'typo'" },
		{ "{{#if version}}{{else}}{{#if typo}}{{/if}}{{/if}}",
		  "r.yaml:10: there is no fact 'typo'" },
		{ "{{#each empty}}{{#each typo}}{{/each}}{{/each}}",
		  "r.yaml:10: there is no fact 'typo'" },
		{ "{{offered_typo}}", "r.yaml:10: there is no fact 'offered_typo'" },
		{ "{{item}}", "r.yaml:10: there is no fact 'item'" },
		{ "{{elsewhere}}", "r.yaml:10: there is no fact 'elsewhere' here" },
		{ "{{#if empty and a or b}}{{/if}}", "r.yaml:10: 'a or b' is no condition" },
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

static void test_uses_are_listed_from_every_branch(void)
{
	GsYaml yaml = {
		.origin = "r.yaml",
		.line = 10,
		.text = "{{#if a < 2 and !b}}\n{{c}}{{else}}{{#each d}}\n{{e}}{{/each}}{{/if}}"
	};
	g_autoptr(GPtrArray) uses = gs_fact_uses_new();
	g_autoptr(GString) listed = g_string_new(NULL);

	g_assert_true(gs_template_list_uses(&yaml, NULL, uses, NULL));
	gs_array_foreach (const GsFactUse, use, uses)
		g_string_append_printf(listed, "%s:%u%s ", use->name, use->line,
				       use->is_inserted ? "*" : "");
	g_assert_cmpstr(listed->str, ==, "a:10 b:10 c:11* d:11 e:12* ");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/template/expansions", test_expansions);
	g_test_add_func("/template/mistakes-name-their-line", test_mistakes_name_their_line);
	g_test_add_func("/template/uses-are-listed-from-every-branch",
			test_uses_are_listed_from_every_branch);
	return g_test_run();
}
