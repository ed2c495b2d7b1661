/* These tests apply layout rules to small trees of files and links. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/model/package.h"
#include "builder/recipe/rules.h"

/* Trees are written as words: "path" for a file, "path>target" for a link. */
static GPtrArray *parse_tree(const char *text)
{
	GPtrArray *tree = gs_tree_new();
	g_autoptr(GPtrArray) words = gs_text_words(text);

	gs_array_foreach (char, word, words) {
		char *path = strsep(&word, ">");
		GsEntry *entry = gs_entry_new(path, word ? GS_SYMLINK : GS_FILE, path);

		entry->link = g_strdup(word);
		g_ptr_array_add(tree, entry);
	}
	return tree;
}

static char *describe_tree(const GPtrArray *tree)
{
	g_autoptr(GPtrArray) words = gs_array_new(g_free);

	gs_array_foreach (const GsEntry, entry, tree)
		g_ptr_array_add(words, g_strjoin(">", entry->path, entry->link, NULL));
	return gs_strings_join(words, " ");
}

/* Returns the placed tree, or the error's message. */
static char *apply(const char *yaml, const char *tree_text)
{
	g_autoptr(GBytes) content = g_bytes_new(yaml, strlen(yaml));
	GsSpecFile file = { .origin = "r.yaml", .content = content };
	g_autoptr(GError) error = NULL;
	g_autoptr(GsYaml) root = gs_yaml_parse(&file, &error);

	if (!root)
		return g_strdup(error->message);

	GsScopeContext context = { 0 };
	g_autoptr(GsScope) scope = gs_scope_new(&context, NULL, NULL);
	g_autoptr(GPtrArray) tree = parse_tree(tree_text);
	g_autoptr(GPtrArray) dropped = gs_array_new(gs_dropped_free);
	g_autoptr(GPtrArray) placed =
		gs_rules_apply(gs_yaml_get(root, "layout"), tree, NULL, scope, dropped, &error);

	if (!placed)
		return g_strdup(error->message);
	g_assert_cmpuint(placed->len + dropped->len, ==, tree->len);
	return describe_tree(placed);
}

static void test_placing(void)
{
	static const char *const cases[][3] = {
		{ "layout: [{from: 'lib/*', to: 'lib64/$1'}, {}]", "lib/a lib/b>a bin/c>../lib/a",
		  "lib64/a lib64/b>a bin/c>../lib64/a" },
		{ "layout: [{from: 'x/y/**', to: 'z/$1'}, {}]", "x/y/a/b l>x/y/a", "z/a/b l>z/a" },
		{ "layout: [{from: a, drop: no}, {}]", "a b>a c>b d", "d" },
		{ "layout: [{}]", "a>elsewhere", "a>elsewhere" },
		{ "layout: [{to: $name}]", "a/b/l>../../nothing f", "f" },
		{ "layout: [{from: l, drop: no}, {}]", "l>/etc/passwd f", "f" },
		{ "layout: [{}]", "l>/etc/passwd",
		  "l is a link to /etc/passwd, outside its own tree" },
		{ "layout: [{}]", "a/l>../..", "a/l is a link to ../.., outside its own tree" },
		{ "layout: [{}]", "d/up>.. d/l>up/..",
		  "d/l is a link to up/.., outside its own tree" },
		{ "layout: [{to: ../$path}]", "a", "r.yaml:1: '../a' is no usable path" },
		{ "layout: [{from: a}]", "b",
		  "b: no rule under 'layout' in r.yaml places b; a recipe in --specs DIR can add "
		  "one" },
		{ "layout: [{refuse: not here}]", "b", "b: not here" },
		{ "layout: [{}, {when: typo < 5}]", "b", "r.yaml:1: there is no fact 'typo'" },
		{ "layout: []\nlayout: []", "", "r.yaml:2: the key 'layout' is repeated" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *result = apply(cases[i][0], cases[i][1]);

		g_assert_cmpstr(result, ==, cases[i][2]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/rules/placing", test_placing);
	return g_test_run();
}
