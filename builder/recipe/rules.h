/*
 * This module applies the rules of `unwrap`, `layout` and `split`, which move, edit or drop each
 * file of a tree. docs/recipes.md describes them.
 */
#pragma once

#include "builder/recipe/scope.h"

/*
 * Returns a new tree of the entries that the rules keep, at their new paths and each with its rule.
 * Relative paths are put under `root` unless it is NULL. For each other entry a GsDropped is added
 * to `dropped`. With `rules` NULL, every entry is kept.
 */
GS_MUST_CHECK GPtrArray *gs_rules_apply(const GsYaml *rules, const GPtrArray *tree,
					const char *root, GsScope *scope, GPtrArray *dropped,
					GError **error);

/*
 * Returns `path` without empty and "." parts, below `root` unless that is NULL or the path is
 * absolute. A ".." or a newline is an error, at the line of `rule` unless that is NULL.
 */
GS_MUST_CHECK char *gs_path_place(const char *root, const char *path, const GsYaml *rule,
				  GError **error);

/* Tells whether one of the entry's tags fits one of the globs. With NULL, every entry passes. */
bool gs_entry_has_tag(const GsEntry *entry, const GsYaml *tags);

/* Records the rule or file item in the entry, and applies its `mode` and `config`. */
void gs_entry_apply_attributes(GsEntry *entry, const GsYaml *rule);
