#include "builder/base/array.h"

static int compare_elements(const void *a, const void *b, void *compare)
{
	return ((GCompareFunc)compare)(*(void *const *)a, *(void *const *)b);
}

void gs_array_sort(GPtrArray *array, GCompareFunc compare)
{
	g_ptr_array_sort_with_data(array, compare_elements, (void *)compare);
}

bool gs_strings_contain(const GPtrArray *strings, const char *text)
{
	return strings &&
	       g_ptr_array_find_with_equal_func((GPtrArray *)strings, text, g_str_equal, NULL);
}

void gs_strings_add(GPtrArray *strings, const char *text)
{
	if (!gs_strings_contain(strings, text))
		g_ptr_array_add(strings, g_strdup(text));
}

void gs_strings_add_all(GPtrArray *strings, const GPtrArray *others)
{
	gs_array_foreach (const char, text, others)
		gs_strings_add(strings, text);
}

bool gs_strings_contain_all(const GPtrArray *strings, const GPtrArray *wanted)
{
	gs_array_foreach (const char, text, wanted)
		if (!gs_strings_contain(strings, text))
			return false;
	return true;
}

bool gs_strings_share_any(const GPtrArray *strings, const GPtrArray *others)
{
	gs_array_foreach (const char, text, strings)
		if (gs_strings_contain(others, text))
			return true;
	return false;
}

bool gs_strings_equal_as_sets(const GPtrArray *a, const GPtrArray *b)
{
	return gs_strings_contain_all(a, b) && gs_strings_contain_all(b, a);
}

bool gs_strings_remove(GPtrArray *strings, const char *text)
{
	unsigned position;

	if (!g_ptr_array_find_with_equal_func(strings, text, g_str_equal, &position))
		return false;
	g_ptr_array_remove_index(strings, position);
	return true;
}

char *gs_strings_join(const GPtrArray *strings, const char *separator)
{
	GString *joined = g_string_new(NULL);

	for (unsigned i = 0; strings && i < strings->len; i++)
		g_string_append_printf(joined, "%s%s", i ? separator : "",
				       (char *)strings->pdata[i]);
	return g_string_free(joined, FALSE);
}
