/*
 * The records are what a repository remembers beside public/: its settings, its public keys, every
 * build that it ever published, and how each snapshot was made. They are JSON files in records/.
 */
#pragma once

#include "builder/base/digest.h"
#include "builder/model/package.h"
#include "builder/sign/keyring.h"
#include "builder/store/codec.h"
#include "repo/core/channel.h"
#include "repo/core/transaction.h"

typedef struct {
	char sha256[GS_SHA256_SIZE];
	uint64_t size;
} GsBuiltFile;

typedef struct {
	char *name;
	GsBuiltFile files[GS_FORMAT_COUNT];
} GsBuiltPackage;

/* A build is one release of a group. It outlives pruning, so that its number is never reused. */
typedef struct {
	/* The label is "NAME VERSION-RELEASE", and is unique. */
	char *label;
	char *name;
	char *version;
	unsigned release;
	char *product;
	/* A group with the same content hash can use this build. It is stored as "fingerprint". */
	char *content_hash;
	/* The fingerprint of the key that signed its rpms. */
	char *key;
	bool pruned;
	/* Its packages, as GsBuiltPackage. */
	GPtrArray *packages;
	/* The lines that it adds to the catalog. */
	GPtrArray *catalog;
	/* The ids of the downloads that it was made from. */
	GPtrArray *downloads;
} GsBuild;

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
	/* Its builds (GsBuild), which the records own. */
	GPtrArray *builds;
} GsSnapshot;

typedef struct {
	char *folder;
	/* False for a new repository, whose records were never saved. */
	bool exists;
	bool is_replica;
	/* The remembered --specs and --url. Each is empty if it is not set. */
	char *specs_folder;
	char *url;
	GsCodec codec;
	/* The highest snapshot number so far, and the date of the last publish. */
	unsigned last_snapshot;
	int64_t last_time;
	/* Every public key (GsKey), oldest first. */
	GPtrArray *keys;
	/* The signing key's fingerprint and, during a rotation, its successor's. */
	GPtrArray *signers;
	/* Every GsBuild, oldest first, and a table that finds one by its label. */
	GPtrArray *builds;
	GHashTable *builds_by_label;
	/* Maps a number to its GsSnapshot, for those that were read or made so far. */
	GHashTable *snapshots;
} GsRecords;

/* Returns empty records if the repository's folder has none. */
GS_MUST_CHECK GsRecords *gs_records_load(const char *folder, GError **error);
/* Adds the records to the transaction, but for the snapshots, which are saved one by one. */
GS_MUST_CHECK bool gs_records_save(const GsRecords *records, GsTransaction *transaction,
				   GError **error);
void gs_records_free(GsRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRecords, gs_records_free)

/* Returns NULL for an unknown fingerprint. */
GsKey *gs_records_key(const GsRecords *records, const char *fingerprint);

/* Adds a build without packages, for the caller to fill in. The records own it. */
GsBuild *gs_records_add_build(GsRecords *records, const char *name, const char *version,
			      unsigned release);
/* Returns "NAME=VERSION", the form in which a snapshot lists a withdrawn group. */
char *gs_build_group(const GsBuild *build);
GsBuiltPackage *gs_build_add_package(GsBuild *build, const char *name);

/* Starts a snapshot with no builds, and the downloads and withdrawals of `base` if not NULL. */
GsSnapshot *gs_snapshot_new(const GsSnapshot *base, GsChannel channel, const char *action);
void gs_snapshot_free(GsSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSnapshot, gs_snapshot_free)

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
