#include "builder/scan/hints.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"

static GPtrArray *releases_in(GHashTable *hints)
{
	const char *words = g_hash_table_lookup(hints, GS_HINT_RELEASES);

	return gs_text_words(words ? words : "");
}

bool gs_hints_add_release(GHashTable *hints, const char *release)
{
	g_autoptr(GPtrArray) releases = releases_in(hints);

	if (gs_strings_contain(releases, release))
		return false;
	gs_strings_add(releases, release);
	gs_array_sort(releases, (GCompareFunc)gs_version_compare);

	g_autofree char *words = gs_strings_join(releases, " ");

	gs_facts_set(hints, GS_HINT_RELEASES, words);
	gs_facts_set(hints, GS_HINT_RELEASE, releases->pdata[releases->len - 1]);
	return true;
}

static bool add_if_missing(GHashTable *hints, GHashTable *more, const char *name)
{
	const char *value = g_hash_table_lookup(more, name);

	if (!value || g_hash_table_contains(hints, name))
		return false;
	gs_facts_set(hints, name, value);
	return true;
}

bool gs_hints_merge(GHashTable *hints, GHashTable *more)
{
	g_autoptr(GPtrArray) releases = releases_in(more);
	bool is_new = add_if_missing(hints, more, GS_HINT_NAME);

	is_new |= add_if_missing(hints, more, GS_HINT_CUDA);
	gs_array_foreach (const char, release, releases)
		is_new |= gs_hints_add_release(hints, release);
	return is_new;
}
