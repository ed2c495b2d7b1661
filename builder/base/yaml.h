/* A YAML document as a tree that remembers where each value stands. Scalars stay text. */
#pragma once

#include "builder/base/specs.h"

typedef enum {
	GS_YAML_TEXT,
	GS_YAML_LIST,
	GS_YAML_MAP
} GsYamlKind;

typedef struct {
	GsYamlKind kind;
	/* Borrowed from the GsSpecFile. */
	const char *origin;
	unsigned line;
	/* Set on the values of a map. */
	char *key;
	char *text;
	/* A list's items or a map's values, in the file's order. */
	GPtrArray *children;
} GsYaml;

/* Refuses repeated keys, aliases and deep nesting. */
GS_MUST_CHECK GsYaml *gs_yaml_parse(const GsSpecFile *file, GError **error);
void gs_yaml_free(GsYaml *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsYaml, gs_yaml_free)

/* NULL when `map` is NULL, is no map or lacks the key. */
const GsYaml *gs_yaml_get(const GsYaml *map, const char *key);
/* Likewise, and NULL when the value is not text. */
const char *gs_yaml_text(const GsYaml *map, const char *key);
/* Whether the value is yes or true. */
bool gs_yaml_is_yes(const GsYaml *map, const char *key);

/* A list's items. Any other node counts as a list of one, and NULL as an empty one. */
const GsYaml *gs_yaml_item(const GsYaml *node, size_t index);
#define gs_yaml_foreach(item, node)                                                                \
	for (const GsYaml *item = NULL, *item##_at = NULL;                                         \
	     ((item) = gs_yaml_item((node), GPOINTER_TO_SIZE(item##_at)));                         \
	     item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/* A copy of `own` that inherits: maps merge by key, lists run on into the inherited ones. */
GsYaml *gs_yaml_merge(const GsYaml *own, const GsYaml *inherited);

/* "<file>:<line>: <text>"; returns false. */
bool gs_yaml_fail(const GsYaml *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define gs_yaml_fail(...) gs_failed((gs_yaml_fail)(__VA_ARGS__))

/* Puts the place before a GS_ERROR_SPEC message; others are not the spec's fault. Returns false. */
bool gs_spec_fail_at(const char *origin, unsigned line, GError **error);
