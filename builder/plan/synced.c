#include "builder/plan/synced.h"

#include "builder/base/array.h"

/* Returns the item's scope if it is for this download, and otherwise NULL. */
static const char *scope_for(const char *item, const char *id)
{
	size_t len = strlen(id);

	return strncmp(item, id, len) == 0 && item[len] == ' ' ? item + len + 1 : NULL;
}

void gs_synced_add(GPtrArray *synced, const char *id, const char *scope)
{
	g_autofree char *item = g_strjoin(" ", id, scope, NULL);

	gs_strings_add(synced, item);
}

bool gs_synced_has(const GPtrArray *synced, const char *id)
{
	gs_array_foreach (const char, item, synced)
		if (scope_for(item, id))
			return true;
	return false;
}

bool gs_synced_allows(const GPtrArray *synced, const char *id, const char *scope)
{
	gs_array_foreach (const char, item, synced)
		if (g_strcmp0(scope_for(item, id), scope) == 0 ||
		    g_strcmp0(scope_for(item, id), GS_ANY_SCOPE) == 0)
			return true;
	return !gs_synced_has(synced, id);
}

void gs_synced_remove(GPtrArray *synced, const char *id)
{
	for (unsigned i = synced->len; i-- > 0;)
		if (scope_for(synced->pdata[i], id))
			g_ptr_array_remove_index(synced, i);
}

void gs_synced_copy(GPtrArray *synced, const GPtrArray *others, const char *id)
{
	gs_array_foreach (const char, item, others)
		if (scope_for(item, id))
			gs_strings_add(synced, item);
}
