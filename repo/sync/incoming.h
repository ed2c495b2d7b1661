/*
 * This module fetches a lock's downloads into DIR/.incoming, and reads them into the store. What an
 * interrupted run left there is resumed.
 */
#pragma once

#include "builder/scan/scan.h"
#include "repo/core/repository.h"
#include "repo/sync/lab-file.h"
#include "repo/sync/lock-file.h"

/* Returns the GsLockedDownload that neither the store nor `downloads` (GsDownload) has. */
GPtrArray *gs_incoming_missing(GsRepository *repository, const GsLockFile *lock,
			       const GPtrArray *downloads);
/* Fetches and checks those, and fills in the sizes and digests that were unknown. */
GS_MUST_CHECK bool gs_incoming_fetch(GsRepository *repository, const GsLabFile *lab,
				     const GPtrArray *missing, unsigned patience, GError **error);
/*
 * Adds a GsDownload for each of the lock's, with the hints that its index gives. In a dry run it
 * passes over those that are missing.
 */
GS_MUST_CHECK bool gs_incoming_read(GsRepository *repository, const GsScanner *scanner,
				    const GsLockFile *lock, GPtrArray *downloads, GError **error);
/* Deletes the fetched files. Without `all`, one stays if only it can tell its digest. */
GS_MUST_CHECK bool gs_incoming_clear(GsRepository *repository, const GsLockFile *lock, bool all,
				     GError **error);
