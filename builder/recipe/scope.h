/* Facts by name, in nested scopes. A definition is worked out when it is first asked for. */
#pragma once

#include "builder/model/tree.h"

/* What the sources of a definition may look at. All is borrowed; only `specs` is required. */
typedef struct {
	const GsSpecs *specs;
	GsStore *store;
	const GPtrArray *tree;
	const char *file_name;
	const char *top_folder;
	const char *label;
	GHashTable *hints;
} GsEvidence;

typedef struct GsScope GsScope;

/* `values` (text by name; copied) and `definitions` (a recipe's `facts`; borrowed) may be NULL. */
GsScope *gs_scope_new(const GsEvidence *evidence, GHashTable *values, const GsYaml *definitions);
GsScope *gs_scope_nest(GsScope *outer, const GsYaml *definitions);
void gs_scope_free(GsScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsScope, gs_scope_free)

const GsEvidence *gs_scope_evidence(const GsScope *scope);
void gs_scope_set(GsScope *scope, const char *name, const char *value);

/*
 * *value is NULL for a name that no scope knows. A definition that finds nothing, or that uses its
 * own name, falls back on the outer scopes.
 */
GS_MUST_CHECK bool gs_scope_get(GsScope *scope, const char *name, const char **value,
				GError **error);

/* Evaluates a condition: docs/recipes.md. */
GS_MUST_CHECK bool gs_scope_test(GsScope *scope, const char *condition, bool *holds,
				 GError **error);
/* The same for a map's `when`, which holds if there is none. */
GS_MUST_CHECK bool gs_scope_test_when(GsScope *scope, const GsYaml *map, bool *holds,
				      GError **error);
