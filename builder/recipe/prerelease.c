#include "builder/recipe/prerelease.h"

#include "builder/recipe/facts.h"

char *gs_prerelease_find(const GsRecipe *product, const char *text, int *start)
{
	const char *pattern = gs_yaml_text(product->root, "prerelease");
	/* Loading the recipes has checked the pattern. */
	g_autoptr(GRegex) regex = pattern ? gs_regex_new(pattern, NULL) : NULL;
	g_autoptr(GMatchInfo) match = NULL;
	int from, to;

	if (!regex || !g_regex_match(regex, text, 0, &match) ||
	    !g_match_info_fetch_pos(match, 0, &from, &to) || from == to)
		return NULL;
	if (start)
		*start = from;
	return g_ascii_strdown(text + from, to - from);
}
