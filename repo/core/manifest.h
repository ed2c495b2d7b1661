/* What public/ holds. Signed, it is what a replica follows: see docs/repository-format.md. */
#pragma once

#include "builder/base/digest.h"
#include "repo/core/channel.h"

#define GS_MANIFEST_NAME "manifest"

enum {
	/* Of the manifest and the records. */
	GS_REPOSITORY_FORMAT = 1,
	GS_MANIFEST_MAX_SIZE = 64 << 20,
};

typedef enum {
	/* setup.sh, the page and the keys, which change in place. */
	GS_PUBLIC_TOP,
	GS_PUBLIC_PACKAGE,
	/* Below snapshots/NUMBER/. */
	GS_PUBLIC_INDEX,
} GsPublicKind;

typedef struct {
	/* Below public/. */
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
	/* Rises with every change; 0 before the first. */
	unsigned serial;
	/* It lists only the part that was chosen for a bundle. */
	bool is_subset;
	/* Strings: the keys that sign now, and all that clients hold. */
	GPtrArray *signers;
	GPtrArray *keys;
	/* Snapshot numbers; 0 for a channel that was never published. */
	unsigned channels[GS_CHANNEL_COUNT];
	/* GsSnapshotName */
	GPtrArray *names;
	/* GsPublicFile by path. */
	GHashTable *files;
} GsManifest;

GsManifest *gs_manifest_new(void);
GsManifest *gs_manifest_copy(const GsManifest *manifest);
void gs_manifest_free(GsManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsManifest, gs_manifest_free)

/* Refuses any path that could lead out of public/ or is none of the three kinds. */
GS_MUST_CHECK GsManifest *gs_manifest_parse(GBytes *text, GError **error);
char *gs_manifest_text(const GsManifest *manifest);
GS_MUST_CHECK bool gs_manifest_check_path(const char *path, GError **error);
/* Refuses a newer format than this program knows. */
GS_MUST_CHECK bool gs_format_check(uint64_t format, GError **error);

/* Adds or replaces. */
void gs_manifest_set_file(GsManifest *manifest, const char *path, const char *sha256, uint64_t size,
			  unsigned snapshot);
const GsPublicFile *gs_manifest_file(const GsManifest *manifest, const char *path);
/* Whether it lists the same content at the same path. */
bool gs_manifest_holds(const GsManifest *manifest, const GsPublicFile *file);
/* Borrowed GsPublicFile, sorted by path. */
GPtrArray *gs_manifest_files(const GsManifest *manifest);
/* The same, for the indexes of one snapshot. */
GPtrArray *gs_manifest_indexes(const GsManifest *manifest, unsigned snapshot);
/* An index that has its digest in its name. */
bool gs_public_file_is_hashed(const GsPublicFile *file);
/* Its path within a channel or a snapshot, from "deb/" or "rpm/" on. */
const char *gs_public_file_inner_path(const GsPublicFile *file);

/* unsigned, rising. */
GArray *gs_manifest_snapshots(const GsManifest *manifest);
bool gs_manifest_has_snapshot(const GsManifest *manifest, unsigned number);
/* By number, name or channel. 0, with an error, if there is none. */
GS_MUST_CHECK unsigned gs_manifest_find_snapshot(const GsManifest *manifest, const char *name,
						 GError **error);
/* The snapshot that a channel shows. Likewise. */
GS_MUST_CHECK unsigned gs_manifest_find_channel(const GsManifest *manifest, GsChannel channel,
						GError **error);

bool gs_snapshot_name_is_valid(const char *name);
/* 0 for an unknown name. */
unsigned gs_manifest_named(const GsManifest *manifest, const char *name);
/* Snapshot 0 deletes the name. */
void gs_manifest_set_name(GsManifest *manifest, const char *name, unsigned snapshot);
