/* What an origin remembers beside public/: its keys, every build ever published, its snapshots. */
#pragma once

#include "builder/package/writer.h"
#include "builder/sign/keyring.h"
#include "repo/core/channel.h"
#include "repo/core/transaction.h"

typedef struct {
	char *name;
	GsWrittenFile files[GS_FORMAT_COUNT];
} GsBuiltPackage;

/* One release of a group. It is remembered after pruning, so that its number is never reused. */
typedef struct {
	/* "NAME VERSION-RELEASE" */
	char *label;
	char *name;
	char *version;
	unsigned release;
	char *product;
	char *content_hash;
	/* Of the key that signed its rpms. */
	char *key;
	bool pruned;
	/* GsBuiltPackage */
	GPtrArray *packages;
	/* Strings. */
	GPtrArray *catalog;
	GPtrArray *downloads;
} GsBuild;

typedef struct {
	unsigned number;
	/* Where a rollback leads; 0 for nowhere. */
	unsigned parent;
	GsChannel channel;
	int64_t time;
	/* The command that made it. */
	char *action;
	/* A digest of all that planning depended on. */
	char *inputs;
	/* Strings: the ids of downloads, oldest first, and "NAME=VERSION" of withdrawn groups. */
	GPtrArray *downloads;
	GPtrArray *withdrawn;
	/* Borrowed GsBuild. */
	GPtrArray *builds;
} GsSnapshot;

typedef struct {
	char *folder;
	bool exists;
	bool is_replica;
	char *specs_folder;
	char *url;
	GsCodec codec;
	unsigned last_snapshot;
	int64_t last_time;
	/* GsKey, oldest first. */
	GPtrArray *keys;
	/* Strings: the signing key's fingerprint and, during a rotation, its successor's. */
	GPtrArray *signers;
	/* GsBuild, oldest first, and the same by label. */
	GPtrArray *builds;
	GHashTable *builds_by_label;
	/* The GsSnapshot read or made so far, by number. */
	GHashTable *snapshots;
} GsRecords;

/* Empty records if the repository's folder has none. */
GS_MUST_CHECK GsRecords *gs_records_load(const char *folder, GError **error);
GS_MUST_CHECK bool gs_records_save(const GsRecords *records, GsTransaction *transaction,
				   GError **error);
void gs_records_free(GsRecords *records);

/* NULL for an unknown fingerprint. */
GsKey *gs_records_key(const GsRecords *records, const char *fingerprint);

GsBuild *gs_records_add_build(GsRecords *records, const char *name, const char *version,
			      unsigned release);
/* "NAME=VERSION", as snapshots record a withdrawal. */
char *gs_build_group(const GsBuild *build);
GsBuiltPackage *gs_build_add_package(GsBuild *build, const char *name);

/* With the downloads and withdrawals of `base`, which may be NULL, and no builds. */
GsSnapshot *gs_snapshot_new(const GsSnapshot *base, GsChannel channel, const char *action);
void gs_snapshot_free(GsSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSnapshot, gs_snapshot_free)

/* The records own it. */
GS_MUST_CHECK GsSnapshot *gs_records_snapshot(GsRecords *records, unsigned number, GError **error);
void gs_records_take_snapshot(GsRecords *records, GsSnapshot *snapshot);
GS_MUST_CHECK bool gs_snapshot_save(const GsSnapshot *snapshot, GsTransaction *transaction,
				    GError **error);
void gs_snapshot_remove(unsigned number, GsTransaction *transaction);

/* The sorted second words (strings) of the catalog lines that start with `word`. */
GPtrArray *gs_snapshot_offers(const GsSnapshot *snapshot, const char *word);
