/* Reads the whole store to find damage, and mends what the store can by itself. */
#pragma once

#include "builder/store/store.h"

/* What `verify` and `verify --repair` share. */
typedef struct {
	bool mends;
	/* False in a repository of format 1, which has neither checksums nor copies yet. */
	bool expects_checksums;
	/* The repository's folder, which is left out of the paths in `findings`. */
	const char *folder;
	GsImportOptions options;
	/* Strings "PATH: PROBLEM": all that were found or, with `mends`, those that were mended. */
	GPtrArray *findings;
} GsScrub;

void gs_scrub_note(const GsScrub *scrub, const char *path, const char *problem);
/* Notes the file as missing or as damaged, whichever it is. */
void gs_scrub_note_file(const GsScrub *scrub, const char *path);
/* Clears an error that reports damage. Any other, such as a lack of permission, is passed on. */
GS_MUST_CHECK bool gs_pass_on_unless_damage(GError **cause, GError **error);

/* A damaged pack is mended by keeping only those of its contents that are sound. */
GS_MUST_CHECK bool gs_store_scrub_packs(GsStore *store, const GsScrub *scrub, GError **error);
/* A listing and its copy mend each other. If both are lost, the caller finds no listing. */
GS_MUST_CHECK bool gs_store_scrub_listing(GsStore *store, const char *id, const GsScrub *scrub,
					  GError **error);
/* Deletes every other listing, so that `build` reads its download again and does not trust it. */
GS_MUST_CHECK bool gs_store_keep_only_listings(GsStore *store, const GPtrArray *ids,
					       GError **error);
/* Checks the copies of texts, and puts back those that the packs have lost. */
GS_MUST_CHECK bool gs_store_scrub_texts(GsStore *store, const GsScrub *scrub, GError **error);

/* Returns a new array that borrows each GsMember whose content the store lacks in that size. */
GPtrArray *gs_store_lost_members(GsStore *store, const GsListing *listing);
