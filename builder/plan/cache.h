/*
 * What earlier plans found, so that a publish reads only the listings whose packages change. It is
 * only a cache: a missing or damaged file, or one from other specs, counts as empty.
 */
#pragma once

#include "builder/base/json.h"
#include "builder/base/specs.h"

typedef struct GsPlanCache GsPlanCache;

GsPlanCache *gs_plan_cache_load(const char *path, const GsSpecs *specs);
/* Writes nothing unless something was added. */
GS_MUST_CHECK bool gs_plan_cache_save(const GsPlanCache *cache, GError **error);
void gs_plan_cache_free(GsPlanCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPlanCache, gs_plan_cache_free)

/* Both accept a NULL memo. */
json_t *gs_plan_cache_get(const GsPlanCache *cache, const char *key);
void gs_plan_cache_set(GsPlanCache *cache, const char *key, json_t *value);
