/* The record of each snapshot, in records/snapshots/. */
#pragma once

#include "repo/core/channel.h"
#include "repo/core/records.h"

/* The action of a snapshot that only brings new advisories. */
#define GS_ACTION_AUDIT "audit"

/* A build whose group a channel stopped offering, and the snapshot with which it did. */
typedef struct {
	const GsBuild *build;
	unsigned snapshot;
} GsDroppedBuild;

/* A snapshot is the set of builds that one publish gave a channel. */
typedef struct GsSnapshot {
	unsigned number;
	/* The snapshot that a rollback returns to, or 0 if there is none. */
	unsigned parent;
	GsChannel channel;
	int64_t time;
	/* The command that made it. */
	char *action;
	/* Who ran it, and the --message. Each is NULL if it was not recorded. */
	char *author;
	char *message;
	/* A digest of everything that planning it depended on. */
	char *inputs;
	/* The ids of its downloads, oldest first. */
	GPtrArray *downloads;
	/* The groups that `gpu-stack remove` took out, each as "NAME=VERSION". */
	GPtrArray *withdrawn;
	/* The groups that may lack parts, in the same form. They pass between the channels too. */
	GPtrArray *insisted;
	/* The downloads that `sync` brought, and what for: see builder/plan/synced.h. */
	GPtrArray *synced;
	/* The ids that the running `build` or `sync` was given, borrowed. This is not stored. */
	const GPtrArray *given;
	/* Its builds (GsBuild), which the records own. */
	GPtrArray *builds;
	/* A GsDroppedBuild by "NAME=VERSION", for each group that the channel has offered and now
	 * lacks.
	 */
	GHashTable *dropped;
	/* On testing, the base of the next merge. It is NULL in a snapshot of format 1. */
	struct GsSnapshot *base;
} GsSnapshot;

/* Starts a snapshot with no builds, and the other lists of `from` if that is not NULL. */
GsSnapshot *gs_snapshot_new(const GsSnapshot *from, GsChannel channel, const char *action);
/*
 * Returns a base with the downloads, withdrawals and builds of `from`, which may be NULL. Its
 * `number` says how far it knows stable: what stable did in later snapshots is new to it.
 */
GsSnapshot *gs_snapshot_new_base(const GsSnapshot *from, unsigned number);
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

/* Fills in what `next` has dropped, given the snapshot that it follows, which may be NULL. */
void gs_snapshot_note_dropped(GsSnapshot *next, const GsSnapshot *previous);

/* Returns a table that borrows its builds by "NAME=VERSION". The snapshot may be NULL. */
GHashTable *gs_snapshot_groups(const GsSnapshot *snapshot);
/* Returns its withdrawn groups ("NAME=VERSION") that were made from one of the downloads `ids`. */
GPtrArray *gs_snapshot_withdrawn_from(const GsSnapshot *snapshot, const GsRecords *records,
				      const GPtrArray *ids);
/* Returns a new array that borrows the builds which `other` lacks. Both may be NULL. */
GPtrArray *gs_snapshot_builds_not_in(const GsSnapshot *snapshot, const GsSnapshot *other);
/* Returns the architectures that it has indexes for. The snapshot may be NULL. */
GsArchitectureSet gs_snapshot_architectures(const GsSnapshot *snapshot);
/*
 * Returns the versions that an architecture's catalog offers of "stack" or "driver", lowest first.
 * They are the second words of the lines that start with `word`.
 */
GPtrArray *gs_snapshot_offers(const GsSnapshot *snapshot, GsArchitecture architecture,
			      const char *word);
