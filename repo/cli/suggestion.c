#include "repo/cli/suggestion.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

char *gs_suggestion(const char *typed, const GPtrArray *known)
{
	const char *closest = NULL;
	size_t least = 3;

	gs_array_foreach (const char, name, known) {
		bool overlaps = strlen(typed) > 3 &&
				(g_str_has_prefix(name, typed) || g_str_has_prefix(typed, name));
		size_t distance = MIN(gs_edit_distance(typed, name), overlaps ? 2 : least);

		if (distance < least) {
			least = distance;
			closest = name;
		}
	}
	return closest ? g_strdup_printf("; did you mean %s?", closest) : g_strdup("");
}
