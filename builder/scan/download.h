/* A download as the scanner returns it, and how it gets its components. */
#pragma once

#include "builder/recipe/component.h"

typedef struct {
	char *path;
	/* This says why the path was skipped, or is NULL for a download. */
	char *skipped;
	char id[GS_SHA256_SIZE];
	/* Both are NULL if the path was skipped, or if the store already knows all about it. */
	GsListing *listing;
	GPtrArray *components;
} GsDownload;

/* Returns an empty array that owns its GsDownload. */
GPtrArray *gs_downloads_new(void);
GsDownload *gs_downloads_add(GPtrArray *downloads, const char *path);

/*
 * Gives the download the components of the listing, which it does not take. If a recipe says to
 * skip it, that fails with GS_ERROR_UNWANTED.
 */
GS_MUST_CHECK bool gs_download_identify(GsDownload *download, const GsListing *listing,
					const GsRecipes *recipes, GsStore *store, GError **error);
/* Saves the new listings, and so makes what was read permanent. */
GS_MUST_CHECK bool gs_downloads_keep(const GPtrArray *downloads, GsStore *store, GError **error);
/* Returns the ids of those that were not skipped. */
GPtrArray *gs_downloads_ids(const GPtrArray *downloads);
