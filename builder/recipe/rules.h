/* The rules of `layout` and `split`: docs/recipes.md. */
#pragma once

#include "builder/recipe/scope.h"

/*
 * The entries that the rules keep, at their new paths and each with its rule. Relative paths are
 * put under `root` unless it is NULL. The rest are added to `dropped` (GsDropped). With `rules`
 * NULL, every entry is kept.
 */
GS_MUST_CHECK GPtrArray *gs_rules_apply(const GsYaml *rules, const GPtrArray *tree,
					const char *root, GsScope *scope, GPtrArray *dropped,
					GError **error);

/* `path` below `root` (which may be NULL) unless absolute, with no empty, "." or ".." part. */
GS_MUST_CHECK char *gs_path_place(const char *root, const char *path, const GsYaml *rule,
				  GError **error);

/* Takes over the `mode` and `config` of a rule or a file item. */
void gs_entry_apply_attributes(GsEntry *entry, const GsYaml *rule);
