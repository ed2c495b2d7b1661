/* These tests check what the globs of recipes match and capture. */
#include "builder/base/glob.h"

#define FOUR(text) text text text text
#define TWENTY(text) FOUR(text text text text text)

static void test_matches_and_captures(void)
{
	static const struct {
		const char *glob;
		const char *path;
		/* This is the expansion of "$1|$2", or NULL if the glob must not match. */
		const char *captured;
	} cases[] = {
		{ "bin/nvcc", "bin/nvcc", "|" },
		{ "bin/nvcc", "bin/nvcc.profile", NULL },
		{ "lib/*.so*", "lib/libcudnn.so.5", "libcudnn|.5" },
		{ "lib/*", "lib/stubs/libcuda.so", NULL },
		{ "lib/**", "lib/stubs/libcuda.so", "stubs/libcuda.so|" },
		{ "**/*.a", "libx.a", "|libx" },
		{ "**/*.a", "a/b/libx.a", "a/b/|libx" },
		{ "**/x.a", "a/libx.a", NULL },
		{ "{lib,lib64}/*", "lib64/a", "lib64|a" },
		{ "{lib,lib64}/*", "lib32/a", NULL },
		{ "lib{,64}/*", "lib/a", "|a" },
		{ "{*.txt,doc/**}", "doc/a/b", "doc/a/b|" },
		{ "{a,{b,c}d}e", "cde", "cd|" },
		{ "v[0-9]?", "v5x", "|" },
		{ "v[!0-9]", "v5", NULL },
		{ "a?b", "a/b", NULL },
		{ "a{b", "a{b", "|" },
		{ "a[b", "a[b", "|" },
		{ "**", "/opt/x", "/opt/x|" },
		/* Plain backtracking would not finish these. */
		{ TWENTY("**") "$", TWENTY("lib/"), NULL },
		{ TWENTY("{*,a*}") "$", TWENTY("aaa"), NULL },
		{ TWENTY("*a") "b*", TWENTY("a") "b" TWENTY("aa"), "|" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		GsCaptures captures;
		bool matches = gs_glob_match(cases[i].glob, cases[i].path, &captures);
		g_autofree char *captured =
			matches ? gs_captures_expand(&captures, "$1|$2", NULL) : NULL;

		g_test_message("%s on %s", cases[i].glob, cases[i].path);
		g_assert_cmpstr(captured, ==, cases[i].captured);
	}
}

static void test_a_dollar_in_a_path_stays_text(void)
{
	GsCaptures captures;

	g_assert_true(gs_glob_match("a/*", "a/Outer$1$name.class", &captures));

	g_autofree char *moved =
		gs_captures_expand(&captures, "b/$1 $name", "a/Outer$1$name.class");

	g_assert_cmpstr(moved, ==, "b/Outer$1$name.class Outer$1$name.class");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/glob/matches-and-captures", test_matches_and_captures);
	g_test_add_func("/glob/a-dollar-in-a-path-stays-text", test_a_dollar_in_a_path_stays_text);
	return g_test_run();
}
