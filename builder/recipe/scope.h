/*
 * A scope holds facts by name, and scopes nest. A fact's definition is evaluated when the fact is
 * first asked for.
 */
#pragma once

#include "builder/model/tree.h"

/*
 * What the scopes of one download or product share, and what a definition's sources may look at.
 * All of it is borrowed, and only `specs` is required.
 */
typedef struct {
	const GsSpecs *specs;
	GsStore *store;
	/* The GsEntry of each file that `file`, `path`, `exists` and `probe` see. */
	const GPtrArray *tree;
	const char *file_name;
	const char *top_folder;
	const char *label;
	GHashTable *hints;
	/* The sets of the same names in GsRecipe. Without them only the scopes declare facts. */
	GHashTable *known_facts;
	GHashTable *optional_facts;
} GsScopeContext;

typedef struct GsScope GsScope;

/* `values` (text by name; copied) and `definitions` (a recipe's `facts`; borrowed) may be NULL. */
GsScope *gs_scope_new(const GsScopeContext *context, GHashTable *values, const GsYaml *definitions);
/* Returns a scope inside `outer`, which must outlive it. */
GsScope *gs_scope_nest(GsScope *outer, const GsYaml *definitions);
/* Returns such a scope for one word of an `each`, with the facts `item` and `index`. */
GsScope *gs_scope_nest_item(GsScope *outer, const char *word, unsigned index);
void gs_scope_free(GsScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsScope, gs_scope_free)

const GsScopeContext *gs_scope_context(const GsScope *scope);
/* Stores a copy of the value, which hides any definition of that name. */
void gs_scope_set(GsScope *scope, const char *name, const char *value);

/*
 * Sets a fact that consists of whole lines. Where its tag is alone on a line of a template, the
 * value also replaces the indentation and the comment sign before the tag.
 */
void gs_scope_set_block(GsScope *scope, const char *name, const char *lines);
bool gs_scope_is_block(const GsScope *scope, const char *name);

/*
 * Points *value at the fact's text, which the scope owns, or at NULL if it has no such fact. A
 * definition that finds nothing, or that uses its own name, falls back on the outer scopes.
 */
GS_MUST_CHECK bool gs_scope_get(GsScope *scope, const char *name, const char **value,
				GError **error);
/* Fails for a name that nothing declares. It evaluates no definition. */
GS_MUST_CHECK bool gs_scope_check_declared(const GsScope *scope, const char *name, GError **error);
/* Returns the words of a fact, which must be declared but need not have a value. */
GS_MUST_CHECK GPtrArray *gs_scope_words(GsScope *scope, const char *name, GError **error);

/* Evaluates a condition. Each name in it must be declared, even after a clause that is false. */
GS_MUST_CHECK bool gs_scope_test(GsScope *scope, const char *condition, bool *holds,
				 GError **error);
/* Evaluates a map's `when`, which holds if the map has none. */
GS_MUST_CHECK bool gs_scope_test_when(GsScope *scope, const GsYaml *map, bool *holds,
				      GError **error);
