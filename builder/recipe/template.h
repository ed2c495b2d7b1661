/*
 * This module expands the templates in recipes and in the files of specs/. A name that nothing
 * declares is an error, even in a branch that is not taken. docs/recipes.md has the syntax.
 */
#pragma once

#include "builder/recipe/scope.h"

/* Each of these returns newly allocated text, or NULL with an error that has the file and line. */

GS_MUST_CHECK char *gs_template_expand(const GsYaml *text, GsScope *scope, GError **error);
/* Expands a map's value. Without the key it copies `fallback`, or fails if that is NULL. */
GS_MUST_CHECK char *gs_template_expand_key(const GsYaml *map, const char *key, const char *fallback,
					   GsScope *scope, GError **error);
/* Expands a file of the specs, and leaves out the lines that specs/lint-directives.txt lists. */
GS_MUST_CHECK char *gs_template_expand_file(const char *path, GsScope *scope, GError **error);
/*
 * Expands a file of the specs outside any recipe. `facts` holds text by name, which goes in as it
 * is. It must hold every name that the file mentions, with empty text where there is no value.
 */
GS_MUST_CHECK char *gs_template_render(const GsSpecs *specs, const char *path, GHashTable *facts,
				       GError **error);

/* One place where a template or a condition names a fact. */
typedef struct {
	char *name;
	/* The text that a condition compares the fact with, or NULL. */
	char *operand;
	/* Whether it is {{name}}, which puts the value into the text. */
	bool is_inserted;
	/* Borrowed from the specs. */
	const char *origin;
	unsigned line;
} GsFactUse;

/* Returns an empty array that owns its GsFactUse. */
GPtrArray *gs_fact_uses_new(void);

/*
 * Each of these checks the syntax and appends to `uses`, for every branch and every included file.
 * Nothing is evaluated.
 */
GS_MUST_CHECK bool gs_template_list_uses(const GsYaml *text, const GsSpecs *specs, GPtrArray *uses,
					 GError **error);
GS_MUST_CHECK bool gs_template_list_file_uses(const char *path, const GsSpecs *specs,
					      GPtrArray *uses, GError **error);
GS_MUST_CHECK bool gs_template_list_condition_uses(const GsYaml *condition, GPtrArray *uses,
						   GError **error);
