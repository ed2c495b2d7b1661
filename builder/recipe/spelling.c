#include "builder/recipe/spelling.h"

#include "builder/base/text.h"

void gs_spelling_consider(GsSpelling *spelling, const char *known)
{
	size_t distance = gs_edit_distance(spelling->typed, known);

	if (distance == 0 || distance > (strlen(spelling->typed) < 6 ? 1U : 2U))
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
