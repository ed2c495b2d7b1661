/* From the paths on a command line to recognised downloads in a store. */
#pragma once

#include "builder/recipe/component.h"
#include "builder/scan/stat-cache.h"

typedef struct {
	char *path;
	/* Why it is no download, or NULL. */
	char *skipped;
	char id[GS_SHA256_SIZE];
	/* Both NULL when it is skipped, or when nothing new was learnt of it. */
	GsListing *listing;
	GPtrArray *components;
} GsDownload;

typedef struct {
	const GsRecipes *recipes;
	GsStore *store;
	GsImportOptions options;
	/* --cuda, or NULL. */
	const char *cuda;
	/* NULL reads every file. */
	GsStatCache *stat_cache;
} GsScanner;

/*
 * A GsDownload for each file named or found in a folder. Any bad one fails the whole call, and what
 * was read stays pending in the store.
 */
GS_MUST_CHECK GPtrArray *gs_scan_paths(const GsScanner *scanner, char *const *paths,
				       GError **error);
