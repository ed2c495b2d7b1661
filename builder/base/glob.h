/* The globs of recipes: docs/recipes.md. */
#pragma once

#include "builder/base/error.h"

enum {
	GS_MAX_CAPTURES = 9
};

/* Parts of the matched text, which must outlive them. */
typedef struct {
	const char *start[GS_MAX_CAPTURES];
	size_t len[GS_MAX_CAPTURES];
} GsCaptures;

/* `captures` may be NULL. A bracket or brace that is never closed stands for itself. */
bool gs_glob_match(const char *glob, const char *path, GsCaptures *captures);

/* Fills in $1 to $9 and, unless `path` is NULL, $path and $name. */
char *gs_captures_expand(const GsCaptures *captures, const char *text, const char *path);
