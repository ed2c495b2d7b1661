/*
 * This module parses a YAML document into a tree whose values know their file and line. All scalars
 * stay text, so 12.10 is not turned into a number.
 */
#pragma once

#include "builder/base/specs.h"

typedef enum {
	GS_YAML_TEXT,
	GS_YAML_LIST,
	GS_YAML_MAP
} GsYamlKind;

typedef struct {
	GsYamlKind kind;
	/* The file's name is borrowed from the GsSpecFile. */
	const char *origin;
	unsigned line;
	/* Only the values of a map have a key. */
	char *key;
	/* This is NULL unless the kind is GS_YAML_TEXT. */
	char *text;
	/* These are a list's items or a map's values (GsYaml), in the file's order. */
	GPtrArray *children;
} GsYaml;

/* Parses a file of exactly one document. Repeated keys, aliases and deep nesting are errors. */
GS_MUST_CHECK GsYaml *gs_yaml_parse(const GsSpecFile *file, GError **error);
void gs_yaml_free(GsYaml *yaml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsYaml, gs_yaml_free)

/* Returns the key's value, or NULL if `map` is NULL, is not a map or lacks the key. */
const GsYaml *gs_yaml_get(const GsYaml *map, const char *key);
/* Returns the text of gs_yaml_get()'s result, or NULL if there is none or it is not text. */
const char *gs_yaml_text(const GsYaml *map, const char *key);
/* Returns whether the key's value is "yes" or "true", in any case. */
bool gs_yaml_is_yes(const GsYaml *map, const char *key);

/*
 * Returns a list's item, or NULL past the end. Any other value counts as a list of one, and NULL as
 * an empty list.
 */
const GsYaml *gs_yaml_item(const GsYaml *yaml, size_t index);
#define gs_yaml_foreach(item, list)                                                                \
	for (const GsYaml *item = NULL, *item##_at = NULL;                                         \
	     ((item) = gs_yaml_item((list), GPOINTER_TO_SIZE(item##_at)));                         \
	     item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/*
 * Returns a copy of `own` merged with `inherited`, which may be NULL. Maps merge by key, a list has
 * its own items and then the inherited ones, and text in `own` wins over inherited text.
 */
GsYaml *gs_yaml_merge(const GsYaml *own, const GsYaml *inherited);

/* Sets *error to "<file>:<line>: <text>" and returns false. */
bool gs_yaml_fail(const GsYaml *yaml, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define gs_yaml_fail(...) gs_failed((gs_yaml_fail)(__VA_ARGS__))

/*
 * Puts "<origin>:<line>: " before the message of a GS_ERROR_SPEC. Other errors are not the spec's
 * fault, and stay as they are. Returns false.
 */
bool gs_spec_fail_at(const char *origin, unsigned line, GError **error);
