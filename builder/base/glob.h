/* This module matches paths against the globs of recipes, which docs/recipes.md describes. */
#pragma once

#include "builder/base/error.h"

enum {
	GS_MAX_CAPTURES = 9
};

/* Captures point into the matched path, which must outlive them. */
typedef struct {
	const char *start[GS_MAX_CAPTURES];
	size_t len[GS_MAX_CAPTURES];
} GsCaptures;

/*
 * Returns whether the glob matches all of the path, and fills in `captures` unless it is NULL. A
 * bracket or brace that is never closed matches itself.
 */
bool gs_glob_match(const char *glob, const char *path, GsCaptures *captures);

/* Returns a copy of `text` with $1 to $9 replaced and, unless `path` is NULL, $path and $name. */
char *gs_captures_expand(const GsCaptures *captures, const char *text, const char *path);
