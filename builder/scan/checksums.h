/*
 * This module checks a download against the checksums that are expected of it: those in checksum
 * files and redistrib JSON beside it, and those in specs/known-downloads.tsv.
 */
#pragma once

#include "builder/base/progress.h"
#include "builder/base/specs.h"
#include "builder/scan/file-digests.h"
#include "builder/store/listing.h"

typedef struct GsChecksums GsChecksums;

/* Borrows `progress`. The result reads each folder's checksum files only once. */
GS_MUST_CHECK GsChecksums *gs_checksums_new(const GsSpecs *specs, GsProgress *progress,
					    GError **error);
void gs_checksums_free(GsChecksums *checksums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsChecksums, gs_checksums_free)

/* Returns whether a file of this name is read for the digests of the files beside it. */
bool gs_is_checksum_file(const char *name);

/* Marks the digests that the check will need, but for the SHA-256, which the import takes. */
void gs_checksums_want(GsChecksums *checksums, const char *path, uint64_t size,
		       GsFileDigests *digests);
/*
 * Fails if the download contradicts an expected checksum. Otherwise it adds the checks that passed
 * to the first container's `verified`, and sets the hints `name` (NVIDIA's name for the file),
 * `release` and `releases`.
 */
GS_MUST_CHECK bool gs_checksums_check(GsChecksums *checksums, const char *path,
				      GsFileDigests *digests, GsListing *listing, GError **error);
/*
 * Adds to `stamp` the checksums beside a download that have its name or size, so that the stat
 * cache notices when they change.
 */
void gs_checksums_stamp(GsChecksums *checksums, GsDigest *stamp, const char *path, uint64_t size);
/* Returns each GsExpectedChecksum that the files beside `path` state. `self` owns them. */
const GPtrArray *gs_checksums_beside(GsChecksums *self, const char *path);
