/* The sources that a fact's definition can name: docs/recipes.md. */
#pragma once

#include "builder/recipe/scope.h"

/* Empty when no source has a value. */
GS_MUST_CHECK char *gs_fact_evaluate(const GsYaml *definition, GsScope *scope, GError **error);

/* Facts end up in scripts and control files, so a download may put only plain words into one. */
GS_MUST_CHECK bool gs_fact_check_plain(const char *value, const char *where, GError **error);

/* Over bytes, since a download's text is in no known encoding. */
GS_MUST_CHECK GRegex *gs_regex_compile(const GsYaml *pattern, GsScope *scope, GError **error);
