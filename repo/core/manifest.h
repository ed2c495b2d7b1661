/*
 * The manifest lists every file of public/, with the keys, channels and snapshot names. It is
 * published with a signature, and replicas copy what it lists. See docs/repository-format.md.
 */
#pragma once

#include "builder/base/digest.h"
#include "repo/core/channel.h"

#define GS_MANIFEST_NAME "manifest"

enum {
	/* The version of the manifest's format. The records have their own. */
	GS_MANIFEST_FORMAT = 1,
	GS_MANIFEST_MAX_SIZE = 64 << 20,
};

typedef enum {
	/* The top files: setup.sh, the web page and the public keys. They change in place. */
	GS_PUBLIC_TOP,
	/* A deb or an rpm in the pool. */
	GS_PUBLIC_PACKAGE,
	/* An index or its signature, below snapshots/NUMBER/. */
	GS_PUBLIC_INDEX,
} GsPublicKind;

typedef struct {
	/* The path is relative to public/. */
	char *path;
	GsPublicKind kind;
	char sha256[GS_SHA256_SIZE];
	uint64_t size;
	/* The snapshot that an index belongs to, or in which a package first appeared. */
	unsigned snapshot;
} GsPublicFile;

typedef struct {
	char *name;
	unsigned snapshot;
} GsSnapshotName;

typedef struct {
	/* The serial rises with every change, and is 0 before the first. */
	unsigned serial;
	/* A subset lists only the channel or stacks that were chosen for a bundle. */
	bool is_subset;
	/* The fingerprints of the keys that sign, and of all keys that clients hold. */
	GPtrArray *signers;
	GPtrArray *keys;
	/* The number of each channel's current snapshot, or 0 if it was never published. */
	unsigned channels[GS_CHANNEL_COUNT];
	/* The names given to snapshots, as GsSnapshotName. */
	GPtrArray *names;
	/* Maps each path to its GsPublicFile. */
	GHashTable *files;
} GsManifest;

GsManifest *gs_manifest_new(void);
GsManifest *gs_manifest_copy(const GsManifest *manifest);
void gs_manifest_free(GsManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsManifest, gs_manifest_free)

/* Parses the text without its signature, and checks each path with gs_manifest_check_path(). */
GS_MUST_CHECK GsManifest *gs_manifest_parse(GBytes *text, GError **error);
/* Parses a serial, a snapshot's number or a release. */
GS_MUST_CHECK bool gs_manifest_parse_number(const char *text, unsigned *number);
char *gs_manifest_text(const GsManifest *manifest);
bool gs_manifest_equal(const GsManifest *a, const GsManifest *b);
/* Refuses a path that could lead out of public/, or that belongs to no GsPublicKind. */
GS_MUST_CHECK bool gs_manifest_check_path(const char *path, GError **error);
/* Refuses a newer format than `known`. */
GS_MUST_CHECK bool gs_format_check(uint64_t format, unsigned known, GError **error);

/* Adds a file or replaces it. An index takes its snapshot from its path, not from `snapshot`. */
void gs_manifest_set_file(GsManifest *manifest, const char *path, const char *sha256, uint64_t size,
			  unsigned snapshot);
/* Returns NULL for a path that is not listed. */
const GsPublicFile *gs_manifest_file(const GsManifest *manifest, const char *path);
/* Tells whether the manifest lists the same content at the same path. */
bool gs_manifest_holds(const GsManifest *manifest, const GsPublicFile *file);
/* Returns a new array that borrows every GsPublicFile, sorted by path. */
GPtrArray *gs_manifest_files(const GsManifest *manifest);
/* Returns a new array that borrows one snapshot's index files, sorted by path. */
GPtrArray *gs_manifest_indexes(const GsManifest *manifest, unsigned snapshot);
/* Fails unless `sha256` is the file's. */
GS_MUST_CHECK bool gs_public_file_check(const GsPublicFile *file, const char *sha256,
					GError **error);
/* Tells whether the file is an index that has its SHA-256 in its name. */
bool gs_public_file_is_hashed(const GsPublicFile *file);
/* Returns the file's path within a channel or a snapshot, from "deb/" or "rpm/" on. */
const char *gs_public_file_inner_path(const GsPublicFile *file);

/* Returns the snapshots' numbers (unsigned) in rising order. */
GArray *gs_manifest_snapshots(const GsManifest *manifest);
/* Returns the highest number, which is always that of a channel's current snapshot, or 0. */
unsigned gs_manifest_last_snapshot(const GsManifest *manifest);
bool gs_manifest_has_snapshot(const GsManifest *manifest, unsigned number);
/* Looks a snapshot up by its number, its name or a channel's name. Returns 0 on failure. */
GS_MUST_CHECK unsigned gs_manifest_find_snapshot(const GsManifest *manifest, const char *name,
						 GError **error);
/* Returns the number of the channel's current snapshot, or 0 with an error if it has none. */
GS_MUST_CHECK unsigned gs_manifest_find_channel(const GsManifest *manifest, GsChannel channel,
						GError **error);

/* A valid name is safe in a URL and cannot be mistaken for a number or a channel. */
bool gs_snapshot_name_is_valid(const char *name);
/* Returns the number of the snapshot that has this name, or 0 if none has. */
unsigned gs_manifest_named(const GsManifest *manifest, const char *name);
/* Gives the name to a snapshot, or deletes the name if `snapshot` is 0. */
void gs_manifest_set_name(GsManifest *manifest, const char *name, unsigned snapshot);
