#include "repo/cli/suggestion.h"

#include "builder/base/array.h"

enum {
	LONGEST_COMPARED = 40
};

/* Returns how many letters must be added, dropped, changed or swapped to turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
	size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { { 0 } };

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

char *gs_suggestion(const char *typed, const GPtrArray *known)
{
	const char *closest = NULL;
	size_t least = 3;

	gs_array_foreach (const char, name, known) {
		bool overlaps = strlen(typed) > 3 &&
				(g_str_has_prefix(name, typed) || g_str_has_prefix(typed, name));
		size_t distance = MIN(edit_distance(typed, name), overlaps ? 2 : least);

		if (distance < least) {
			least = distance;
			closest = name;
		}
	}
	return closest ? g_strdup_printf("; did you mean %s?", closest) : g_strdup("");
}
