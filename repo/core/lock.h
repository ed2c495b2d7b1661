/* A command holds the lock of a repository's folder for as long as it has the repository open. */
#pragma once

#include "builder/base/error.h"
#include "builder/base/progress.h"

typedef enum {
	/* Shares the lock with other readers. */
	GS_ACCESS_READ,
	GS_ACCESS_WRITE,
	/* Like GS_ACCESS_WRITE, but the folder need not be a repository yet, or even exist. */
	GS_ACCESS_CREATE,
} GsAccess;

typedef struct GsLock GsLock;

/*
 * Refuses a folder that is not ours, or that a writer may not change. Then waits for other
 * commands, and finishes the transaction that a killed one had committed, if this user may.
 */
GS_MUST_CHECK GsLock *gs_lock_take(const char *folder, GsAccess access, GsProgress *progress,
				   GError **error);
/* Returns the present time by the file system's clock, or 0 for a reader, who cannot find out. */
int64_t gs_lock_touch(GsLock *lock);
/* Notes in the lock file which file it is, and the serial that was just committed. */
void gs_lock_remember(GsLock *lock, unsigned serial);
/* Tells whether the lock file has been copied since then, or remembers a higher serial. */
bool gs_lock_suggests_restore(const GsLock *lock, unsigned serial);
/* Releases the lock. If the folder has not become a repository, it leaves no trace. */
void gs_lock_free(GsLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsLock, gs_lock_free)
