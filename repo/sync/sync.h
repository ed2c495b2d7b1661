/*
 * This module makes a channel hold what a lab's file names. A command calls gs_sync_begin(), and
 * then gs_sync_fetch() and gs_sync_publish(), or in a dry run perhaps gs_sync_forecast().
 */
#pragma once

#include "builder/scan/scan.h"
#include "repo/publish/publish-result.h"
#include "repo/sync/lock-file.h"
#include "repo/sync/sources.h"

typedef struct {
	/* The caller sets these seven, and owns the first two. */
	GsRepository *repository;
	const GsLabFile *lab;
	GsChannel channel;
	bool is_channel_given;
	bool update;
	bool allow_incomplete;
	unsigned patience;

	GsSources *sources;
	GsLockFile *earlier_lock;
	GsLockFile *lock;
	/* The GsRequirement of each of the lock's entries. */
	GPtrArray *requirements;
	GsScanner scanner;
	/* A GsDownload for each of the `files` and `as-is`, and later for each of the lock's. */
	GPtrArray *downloads;
	unsigned file_count;
	/* The GsLockedDownload that must be fetched. */
	GPtrArray *missing;
} GsSync;

void gs_sync_clear(GsSync *sync);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsSync, gs_sync_clear)

static inline bool gs_sync_is_dry_run(const GsSync *sync)
{
	return gs_repository_options(sync->repository)->dry_run;
}

/* Resolves the lab's file, and reads its `files` and `as-is`. */
GS_MUST_CHECK bool gs_sync_begin(GsSync *sync, GError **error);
/* Fetches what is missing, unless in a dry run, and reads it. It stays pending in the store. */
GS_MUST_CHECK bool gs_sync_fetch(GsSync *sync, GError **error);
/* Publishes, and writes the lock just before the commit. A dry run needs all to be in the store. */
GS_MUST_CHECK GsPublishResult *gs_sync_publish(GsSync *sync, GError **error);

/* Sets *snapshot to the channel's, or to stable's for a new testing, or to NULL. */
GS_MUST_CHECK bool gs_sync_find_current(const GsSync *sync, GsSnapshot **snapshot, GError **error);
/* Adds the id of each download whose digest is known, and what it is for. */
void gs_sync_list_wanted(const GsSync *sync, GPtrArray *ids, GPtrArray *synced);
