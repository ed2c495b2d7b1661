/*
 * What earlier plans found, so that a publish reads only the listings whose packages change. It is
 * only a cache: a missing or damaged file, or one from other specs, counts as empty.
 */
#pragma once

#include "builder/base/json.h"
#include "builder/base/specs.h"

typedef struct GsMemo GsMemo;

GsMemo *gs_memo_load(const char *path, const GsSpecs *specs);
/* Writes nothing unless something was added. */
bool gs_memo_save(const GsMemo *memo, GError **error);
void gs_memo_free(GsMemo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsMemo, gs_memo_free)

/* Both accept a NULL memo. */
json_t *gs_memo_get(const GsMemo *memo, const char *key);
void gs_memo_set(GsMemo *memo, const char *key, json_t *value);
