/*
 * This module fetches a lock's downloads into DIR/.incoming, and reads them into the store. What an
 * interrupted run left there is resumed.
 */
#pragma once

#include "repo/sync/sync.h"

/* Returns the GsLockedDownload that neither the store nor the lab's own downloads have. */
GPtrArray *gs_incoming_missing(const GsSync *sync);
/*
 * Fetches and checks those, and fills in the sizes and digests that were unknown. Each is read
 * while the others are still being fetched. It then adds a GsDownload for each of the lock's, with
 * the hints that its index gives. A dry run passes over those that are missing.
 */
GS_MUST_CHECK bool gs_incoming_receive(const GsSync *sync, GError **error);
/* Deletes the fetched files. Without `all`, one stays if only it can tell its digest. */
GS_MUST_CHECK bool gs_incoming_clear(const GsSync *sync, bool all, GError **error);
