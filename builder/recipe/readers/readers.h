/* The steps that recipes call by name, for what patterns and rules cannot say. */
#pragma once

#include "builder/recipe/component.h"

/* Rewrites component->entries, and may set facts and record what it drops. */
typedef bool (*GsReader)(GsComponent *component, GsStore *store, GError **error);

/* Works out one fact from a tree; leaves *value NULL when the content does not tell. */
typedef bool (*GsProbe)(const GPtrArray *tree, GsStore *store, char **value, GError **error);

/* NULL for an unknown name. */
GsReader gs_reader_find(const char *name);
GsProbe gs_probe_find(const char *name);
