/*
 * The schema says which keys a recipe may have, of what shape their values are and what they mean.
 * Code that reads a recipe relies on its having passed.
 */
#pragma once

#include "builder/base/yaml.h"

/* What a text value is, which decides how it can be checked. */
typedef enum {
	/* The text is used as it is, or the schema has checked it already. */
	GS_TEXT_LITERAL,
	GS_TEXT_CONDITION,
	GS_TEXT_FACT_NAME,
	/* A regular expression that is not expanded. */
	GS_TEXT_LITERAL_REGEX,
	/* This and all that follow are templates. */
	GS_TEXT_TEMPLATE,
	GS_TEXT_REGEX,
	GS_TEXT_TEMPLATE_PATH,
	GS_TEXT_TABLE_PATH,
	GS_TEXT_SPECS_GLOB,
	GS_TEXT_HOOK,
	GS_TEXT_PROBE,
	GS_TEXT_HINT,
} GsTextKind;

/* `map` is the map that has `text` as a value; it is NULL for an item of a list. */
typedef bool (*GsTextVisitor)(const GsYaml *text, GsTextKind kind, const GsYaml *map, void *context,
			      GError **error);

GS_MUST_CHECK bool gs_schema_check_recipe(const GsYaml *root, GError **error);
GS_MUST_CHECK bool gs_schema_check_formats(const GsYaml *root, GError **error);

/* These check too, and visit every text value on the way. */
GS_MUST_CHECK bool gs_schema_visit_recipe(const GsYaml *root, GsTextVisitor visit, void *context,
					  GError **error);
GS_MUST_CHECK bool gs_schema_visit_formats(const GsYaml *root, GsTextVisitor visit, void *context,
					   GError **error);

/* Returns every key, at any depth, that a recipe or formats.yaml may have. */
GPtrArray *gs_schema_keys(void);
