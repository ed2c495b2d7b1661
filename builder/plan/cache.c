#include "builder/plan/cache.h"

#include "builder/base/file.h"

struct GsPlanCache {
	char *path;
	json_t *values;
	bool changed;
};

GsPlanCache *gs_plan_cache_load(const char *path, const GsSpecs *specs)
{
	GsPlanCache *cache = g_new0(GsPlanCache, 1);
	g_autofree char *text = NULL;
	g_autoptr(json_t) stored =
		g_file_get_contents(path, &text, NULL, NULL) ? json_loads(text, 0, NULL) : NULL;
	bool is_current = g_strcmp0(gs_json_text(stored, "specs"), gs_specs_digest(specs)) == 0;

	cache->path = g_strdup(path);
	cache->values = is_current ? g_steal_pointer(&stored)
				   : json_pack("{ss}", "specs", gs_specs_digest(specs));
	return cache;
}

bool gs_plan_cache_save(const GsPlanCache *cache, GError **error)
{
	g_autofree char *text = cache->changed ? json_dumps(cache->values, JSON_COMPACT) : NULL;

	return !text || gs_file_write(cache->path, text, strlen(text), error);
}

void gs_plan_cache_free(GsPlanCache *cache)
{
	if (!cache)
		return;
	json_decref(cache->values);
	g_free(cache->path);
	g_free(cache);
}

json_t *gs_plan_cache_get(const GsPlanCache *cache, const char *key)
{
	return cache ? json_object_get(cache->values, key) : NULL;
}

void gs_plan_cache_set(GsPlanCache *cache, const char *key, json_t *value)
{
	if (!cache)
		return;
	json_object_set(cache->values, key, value);
	cache->changed = true;
}
