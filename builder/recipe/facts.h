/*
 * This module evaluates a fact's definition, from sources such as a file's content, the download's
 * name or a table. docs/recipes.md lists the sources.
 */
#pragma once

#include "builder/base/tsv.h"
#include "builder/recipe/scope.h"

/* Returns the value of the first source that has one, or else empty text. The caller frees it. */
GS_MUST_CHECK char *gs_fact_evaluate(const GsYaml *definition, GsScope *scope, GError **error);

/*
 * Facts end up in scripts and control files, so a download may put only plain words into one.
 * `where` names the value's origin for the message.
 */
GS_MUST_CHECK bool gs_fact_check_plain(const char *value, const char *where, GError **error);

/* Fails unless the name is one of the hints in fact-names.h. */
GS_MUST_CHECK bool gs_fact_check_hint(const char *name, GError **error);

/* Fails unless the table at `path` has the columns of the source's `where`, and `column` if given.
 */
GS_MUST_CHECK bool gs_fact_check_columns(const GsYaml *source, const GsTsv *table, const char *path,
					 const char *column, GError **error);

/* Compiles a pattern that matches bytes, since a download's text is in no known encoding. */
GS_MUST_CHECK GRegex *gs_regex_new(const char *pattern, GError **error);
/* Expands the pattern as a template first, and puts its file and line before an error. */
GS_MUST_CHECK GRegex *gs_regex_compile(const GsYaml *pattern, GsScope *scope, GError **error);
