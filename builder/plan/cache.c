#include "builder/plan/cache.h"

#include "builder/base/file.h"

struct GsMemo {
	char *path;
	json_t *values;
	bool changed;
};

GsMemo *gs_memo_load(const char *path, const GsSpecs *specs)
{
	GsMemo *memo = g_new0(GsMemo, 1);
	g_autofree char *text = NULL;
	g_autoptr(json_t) stored =
		g_file_get_contents(path, &text, NULL, NULL) ? json_loads(text, 0, NULL) : NULL;
	bool is_current = g_strcmp0(gs_json_text(stored, "specs"), gs_specs_digest(specs)) == 0;

	memo->path = g_strdup(path);
	memo->values = is_current ? g_steal_pointer(&stored)
				  : json_pack("{ss}", "specs", gs_specs_digest(specs));
	return memo;
}

bool gs_memo_save(const GsMemo *memo, GError **error)
{
	g_autofree char *text = memo->changed ? json_dumps(memo->values, JSON_COMPACT) : NULL;

	return !text || gs_file_write(memo->path, text, strlen(text), error);
}

void gs_memo_free(GsMemo *memo)
{
	if (!memo)
		return;
	json_decref(memo->values);
	g_free(memo->path);
	g_free(memo);
}

json_t *gs_memo_get(const GsMemo *memo, const char *key)
{
	return memo ? json_object_get(memo->values, key) : NULL;
}

void gs_memo_set(GsMemo *memo, const char *key, json_t *value)
{
	if (!memo)
		return;
	json_object_set(memo->values, key, value);
	memo->changed = true;
}
