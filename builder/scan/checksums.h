/* What is said of a download outside it: checksum files, redistrib JSON, known digests. */
#pragma once

#include "builder/base/progress.h"
#include "builder/base/specs.h"
#include "builder/store/listing.h"

typedef struct GsChecksums GsChecksums;

/* Borrows both. It remembers each folder's checksum files. */
GS_MUST_CHECK GsChecksums *gs_checksums_new(const GsSpecs *specs, GsProgress *progress,
					    GError **error);
void gs_checksums_free(GsChecksums *checksums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsChecksums, gs_checksums_free)

/* Whether a file of this name is read for the digests of its neighbours. */
bool gs_is_checksum_file(const char *name);

/*
 * Fails when a file beside the download contradicts it. Else adds what agreed to its first
 * container's `verified`, and sets the hints `name` (NVIDIA's own), `release` and `releases`.
 */
GS_MUST_CHECK bool gs_checksums_check(GsChecksums *checksums, const char *path, GsListing *listing,
				      GError **error);
/* Adds to `stamp` what the files beside a download of this size may be saying of it. */
void gs_checksums_stamp(GsChecksums *checksums, GsDigest *stamp, const char *path, uint64_t size);
/* Gives `known` the hints from another check of the same download. Returns whether any was new. */
bool gs_checksums_merge_hints(GsListing *known, const GsListing *checked);
