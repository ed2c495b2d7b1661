/* The scanner turns the paths on a command line into recognised, verified downloads in a store. */
#pragma once

#include "builder/scan/download.h"
#include "builder/scan/stat-cache.h"

typedef struct {
	const GsRecipes *recipes;
	GsStore *store;
	GsImportOptions options;
	/* This is the value of --cuda, or NULL. */
	const char *cuda;
	/* If the stat cache is NULL, every file is read. */
	GsStatCache *stat_cache;
	/* Gives even a known download a fresh listing, with the stored one's name and hints. */
	bool renews_listings;
	/* Fails at a dangling link or an unreadable subfolder, where a download may have been. */
	bool must_reach_all;
	/*
	 * If this is set, the paths are debs and rpms to publish as they are. It takes the place of
	 * gs_store_import() and the recipes, and returns a listing whose one member is the package.
	 * Several threads call it at once.
	 */
	GS_MUST_CHECK GsListing *(*import_as_is)(GsStore *store, const char *path,
						 const GsImportOptions *options, GError **error);
} GsScanner;

/*
 * Returns a GsDownload for each file that the NULL-terminated `paths` name or hold. Any bad file
 * fails the whole call. What was read stays pending in the store.
 */
GS_MUST_CHECK GPtrArray *gs_scan_paths(const GsScanner *scanner, char *const *paths,
				       GError **error);

/* A scan does the same for several lists of paths, whose files are all read side by side. */
typedef struct GsScan GsScan;

/* It borrows the scanner. See readers.h for what the store may do until the scan is freed. */
GS_MUST_CHECK GsScan *gs_scan_new(const GsScanner *scanner, GError **error);
/* Announces a path. Its files are read, the largest first, once any path is being collected. */
void gs_scan_read_ahead(GsScan *scan, const char *path);
/* Is gs_scan_paths() for these paths, which need not have been announced. */
GS_MUST_CHECK GPtrArray *gs_scan_collect(GsScan *scan, char *const *paths, GError **error);
void gs_scan_free(GsScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsScan, gs_scan_free)
