/* A YAML document as a tree that remembers where each value stands. Scalars stay text. */
#pragma once

#include "builder/base/specs.h"

typedef enum {
	GS_NODE_TEXT,
	GS_NODE_LIST,
	GS_NODE_MAP
} GsNodeKind;

typedef struct {
	GsNodeKind kind;
	/* Borrowed from the GsSpecFile. */
	const char *origin;
	unsigned line;
	/* Set on the values of a map. */
	char *key;
	char *text;
	/* A list's items or a map's values, in the file's order. */
	GPtrArray *children;
} GsNode;

/* Refuses repeated keys, aliases and deep nesting. */
GsNode *gs_node_parse(const GsSpecFile *file, GError **error);
void gs_node_free(GsNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsNode, gs_node_free)

/* NULL when `map` is NULL, is no map or lacks the key. */
const GsNode *gs_node_get(const GsNode *map, const char *key);
/* Likewise, and NULL when the value is not text. */
const char *gs_node_text(const GsNode *map, const char *key);
/* Whether the value is yes or true. */
bool gs_node_is_yes(const GsNode *map, const char *key);

/* A list's items. Any other node counts as a list of one, and NULL as an empty one. */
const GsNode *gs_node_item(const GsNode *node, size_t index);
#define gs_node_foreach(item, node)                                                                \
	for (const GsNode *item = NULL, *item##_at = NULL;                                         \
	     ((item) = gs_node_item((node), GPOINTER_TO_SIZE(item##_at)));                         \
	     item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/* A copy of `own` that inherits: maps merge by key, lists run on into the inherited ones. */
GsNode *gs_node_merge(const GsNode *own, const GsNode *inherited);

/* "<file>:<line>: <text>"; returns false. */
bool gs_node_fail(const GsNode *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define gs_node_fail(...) gs_failed((gs_node_fail)(__VA_ARGS__))

/* Puts the place before a GS_ERROR_SPEC message; others are not the spec's fault. Returns false. */
bool gs_spec_fail_at(const char *origin, unsigned line, GError **error);
