/* The record of each snapshot, in records/snapshots/. */
#pragma once

#include "repo/core/channel.h"
#include "repo/core/records.h"

/* A snapshot is the set of builds that one publish gave a channel. */
typedef struct {
	unsigned number;
	/* The snapshot that a rollback returns to, or 0 if there is none. */
	unsigned parent;
	GsChannel channel;
	int64_t time;
	/* The command that made it. */
	char *action;
	/* A digest of everything that planning it depended on. */
	char *inputs;
	/* The ids of its downloads, oldest first. */
	GPtrArray *downloads;
	/* The groups that `gpu-stack remove` took out, each as "NAME=VERSION". */
	GPtrArray *withdrawn;
	/* The groups that may lack parts, in the same form. They pass between the channels too. */
	GPtrArray *insisted;
	/* Its builds (GsBuild), which the records own. */
	GPtrArray *builds;
} GsSnapshot;

/* Starts a snapshot with no builds, and the other lists of `base` if that is not NULL. */
GsSnapshot *gs_snapshot_new(const GsSnapshot *base, GsChannel channel, const char *action);
void gs_snapshot_free(GsSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSnapshot, gs_snapshot_free)

/* Returns the name of a snapshot's record. */
char *gs_snapshot_record(unsigned number);
/* Returns a snapshot, which is read at its first use. The records own it. */
GS_MUST_CHECK GsSnapshot *gs_records_snapshot(GsRecords *records, unsigned number, GError **error);
/* Takes ownership of the snapshot, and frees any other that has its number. */
void gs_records_take_snapshot(GsRecords *records, GsSnapshot *snapshot);
GS_MUST_CHECK bool gs_snapshot_save(const GsSnapshot *snapshot, GsTransaction *transaction,
				    GError **error);
void gs_snapshot_remove(unsigned number, GsTransaction *transaction);

/* Returns a new array that borrows the builds of `snapshot` that `other` lacks. Both may be NULL.
 */
GPtrArray *gs_snapshot_builds_not_in(const GsSnapshot *snapshot, const GsSnapshot *other);
/*
 * Returns the versions that the snapshot's catalog offers of "stack" or "driver", lowest first.
 * They are the second words of the lines that start with `word`.
 */
GPtrArray *gs_snapshot_offers(const GsSnapshot *snapshot, const char *word);
