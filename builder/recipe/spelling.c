#include "builder/recipe/spelling.h"

enum {
	MAX_LENGTH = 40
};

/* Counts insertions, deletions, substitutions and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	uint8_t costs[MAX_LENGTH + 1][MAX_LENGTH + 1];

	for (size_t i = 0; i <= a_len; i++)
		for (size_t j = 0; j <= b_len; j++) {
			if (i == 0 || j == 0) {
				costs[i][j] = i + j;
				continue;
			}
			int cost = MIN(costs[i - 1][j], costs[i][j - 1]) + 1;

			cost = MIN(cost, costs[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost = MIN(cost, costs[i - 2][j - 2] + 1);
			costs[i][j] = cost;
		}
	return costs[a_len][b_len];
}

void gs_spelling_consider(GsSpelling *spelling, const char *known)
{
	size_t typed_len = strlen(spelling->typed);
	size_t known_len = strlen(known);

	if (typed_len > MAX_LENGTH || known_len > MAX_LENGTH)
		return;

	size_t distance = edit_distance(spelling->typed, typed_len, known, known_len);

	if (distance == 0 || distance > (typed_len < 6 ? 1U : 2U))
		return;
	/* The alphabet decides a tie, so that the order of a hash table does not. */
	if (!spelling->nearest || distance < spelling->distance ||
	    (distance == spelling->distance && strcmp(known, spelling->nearest) < 0)) {
		spelling->nearest = known;
		spelling->distance = distance;
	}
}

static void consider_key(void *key, void *value G_GNUC_UNUSED, void *spelling)
{
	gs_spelling_consider(spelling, key);
}

void gs_spelling_consider_keys(GsSpelling *spelling, GHashTable *table)
{
	if (table)
		g_hash_table_foreach(table, consider_key, spelling);
}

bool gs_spelling_fail(const GsSpelling *spelling, const char *kind, GError **error)
{
	if (!spelling->nearest)
		return gs_fail(error, GS_ERROR_SPEC, "there is no %s '%s'", kind, spelling->typed);
	return gs_fail(error, GS_ERROR_SPEC, "there is no %s '%s'; did you mean '%s'?", kind,
		       spelling->typed, spelling->nearest);
}
