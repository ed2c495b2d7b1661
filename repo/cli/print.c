#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/cli/cli.h"

#include <stdio.h>

enum {
	LONGEST_COMPARED = 40
};

/* The number of letters to add, drop, change or swap. */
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

char *gs_size_text(uint64_t size)
{
	g_autofree char *text = g_format_size(size);

	return g_str_to_ascii(text, "C");
}

char *gs_time_text(int64_t time)
{
	g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(time);

	return g_date_time_format(moment, "%FT%TZ");
}

void gs_print(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *text = gs_text_printable(line);

	puts(text);
}

void gs_print_json(json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(value);
}

void gs_print_publish_result(const GsPublishResult *result, bool dry_run)
{
	const char *channel = gs_channel_names[result->channel];

	gs_array_foreach (const char, label, result->removed)
		gs_print("  - %s", label);
	gs_array_foreach (const char, label, result->added)
		gs_print("  + %s", label);
	if (!result->changed)
		gs_print("Nothing changed: %s stays at snapshot %u.", channel, result->snapshot);
	else if (dry_run)
		gs_print("Would publish snapshot %u to %s.", result->snapshot, channel);
	else
		gs_print("Published snapshot %u to %s.", result->snapshot, channel);
}
