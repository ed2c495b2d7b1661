/* The search finds what may be downloads below a path. It opens folders, but no file. */
#pragma once

#include "builder/recipe/recipes.h"

#include <sys/stat.h>

/* It is a folder of downloads if it has children, and else a download unless a field objects. */
typedef struct {
	char *path;
	struct stat status;
	/* Depth 0 is the path that was searched. */
	unsigned depth;
	/* This says why it is not to be read, or is NULL. */
	const char *skipped;
	GError *error;
	/* Each GsFound in the folder, sorted by name. */
	GPtrArray *children;
} GsFound;

/*
 * A folder that one of the `recipes` fits is an unpacked download; they may be NULL. A subfolder
 * that cannot be listed counts as empty, unless `must_reach_all` is set.
 */
GsFound *gs_search(const char *path, const GsRecipes *recipes, bool must_reach_all);
void gs_found_free(GsFound *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsFound, gs_found_free)
