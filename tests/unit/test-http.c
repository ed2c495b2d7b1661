/* Tests which status and byte range each conditional or range request gets. */
#include "repo/serve/http-range.h"

#include <glib.h>

static void test_choices(void)
{
	static const GsHttpFile file = { 100, "\"tag\"", "Thu, 01 Jan 2015 00:00:00 GMT" };
	static const struct {
		GsHttpConditions conditions;
		GsHttpChoice expected;
	} cases[] = {
		{ { .range = "bytes=0-0" }, { 206, 0, 1 } },
		{ { .range = "bytes=99-" }, { 206, 99, 1 } },
		{ { .range = "bytes=10-99999999999999999999999" }, { 206, 10, 90 } },
		{ { .range = "bytes=-10" }, { 206, 90, 10 } },
		{ { .range = "bytes=-1000" }, { 206, 0, 100 } },
		{ { .range = "bytes=-0" }, { 416, 0, 0 } },
		{ { .range = "bytes=100-" }, { 416, 0, 0 } },
		{ { .range = "bytes=5-4" }, { 200, 0, 100 } },
		{ { .range = "bytes=0-1,5-6" }, { 200, 0, 100 } },
		{ { .range = "bytes=" }, { 200, 0, 100 } },
		{ { .range = "bytes=-" }, { 200, 0, 100 } },
		{ { .range = "lines=1-2" }, { 200, 0, 100 } },
		{ { .range = "bytes=1-", .if_range = file.tag }, { 206, 1, 99 } },
		{ { .range = "bytes=1-", .if_range = file.modified }, { 206, 1, 99 } },
		{ { .range = "bytes=1-", .if_range = "W/\"tag\"" }, { 200, 0, 100 } },
		{ { .if_none_match = "\"a\", W/\"tag\"" }, { 304, 0, 100 } },
		{ { .if_none_match = "\"a\"", .if_modified_since = file.modified },
		  { 200, 0, 100 } },
		{ { .if_modified_since = "Fri, 02 Jan 2015 00:00:00 GMT" }, { 200, 0, 100 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		GsHttpChoice choice = gs_http_choose(&file, &cases[i].conditions);

		g_test_message("case %zu", i);
		g_assert_cmpuint(choice.status, ==, cases[i].expected.status);
		g_assert_cmpuint(choice.offset, ==, cases[i].expected.offset);
		g_assert_cmpuint(choice.length, ==, cases[i].expected.length);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/http/choices", test_choices);
	return g_test_run();
}
