/*
 * A probe works out one fact from a download's files, where a regular expression cannot. Recipes
 * name one as {probe: NAME}, and docs/downloads.md describes each.
 */
#pragma once

#include "builder/model/tree.h"

/* *value is NULL on entry. The probe sets it to new text, unless the content does not tell. */
typedef bool (*GsProbe)(const GPtrArray *tree, GsStore *store, char **value, GError **error);

/* Fails for an unknown name. */
GS_MUST_CHECK GsProbe gs_probe_find(const char *name, GError **error);
