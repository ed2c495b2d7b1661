/*
 * This module finds what NVSwitch hosts need beside a driver: the fabric manager, NSCQ, IMEX and
 * nvlsm. In the lock they are further downloads of the driver's entry.
 *
 * sources.yaml may want only some of them on an architecture. The first of those is the essential
 * one: the fabric manager, or IMEX where the switches are in the rack and not in the host.
 */
#pragma once

#include "repo/sync/lock-file.h"
#include "repo/sync/sources.h"

/* What the key `nvswitch` of the lab's file says. */
typedef enum {
	GS_NVSWITCH_UNSAID,
	GS_NVSWITCH_NO,
	GS_NVSWITCH_YES
} GsNvswitch;

/* `no` speaks only of the host, so it counts as unsaid where no fabric manager is wanted anyway. */
GsNvswitch gs_companions_preference(const GsLabFile *lab, const GsSources *sources);
bool gs_companions_want_fabric_manager(const GsSources *sources);
bool gs_is_companion(const GsLockedDownload *download);
/* Returns the essential one's name, and what its lack means, for messages. */
const char *gs_companions_essential(const GsSources *sources, const char **consequence);
bool gs_entry_has_essential(const GsLockEntry *entry, const GsSources *sources);
/*
 * Sets *release to the newest driver that `wanted` stands for and that has the essential one, or to
 * NULL. It is not above `ceiling`, unless that is NULL.
 */
GS_MUST_CHECK bool gs_companions_newest_driver(GsSources *sources, const char *wanted,
					       const char *ceiling, char **release, GError **error);
/*
 * Adds those of the entry's release, and names the others in its `left_out`. What `earlier` has for
 * the same release is never lost. That may be NULL.
 */
GS_MUST_CHECK bool gs_companions_add(GsSources *sources, GsLockFile *lock, GsLockEntry *entry,
				     const GsLockEntry *earlier, GError **error);
/* Does what gs_lock_entry_copy() does, but takes only the driver. */
GS_MUST_CHECK bool gs_companions_copy_without(GsLockFile *lock, GsLockEntry *entry,
					      const GsLockEntry *from, GError **error);
