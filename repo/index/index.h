/* The apt and yum indexes, joined from entries that were made once for each package. */
#pragma once

#include "repo/core/public-tree.h"
#include "repo/core/records.h"

typedef enum {
	GS_APT_PACKAGES,
	GS_YUM_PRIMARY,
	GS_YUM_FILELISTS,
	GS_YUM_OTHER,
	GS_INDEX_COUNT
} GsIndexKind;

/* The entries of some packages, end to end. */
typedef struct {
	GString *texts[GS_INDEX_COUNT];
	unsigned packages;
} GsEntries;

GsEntries *gs_entries_new(void);
void gs_entries_free(GsEntries *entries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsEntries, gs_entries_free)

/* `location` is below deb/ or rpm/. */
void gs_entries_add_deb(GsEntries *entries, const char *control, const char *location,
			const GsWrapped *wrapped);
/* Reads only the headers of the file at `path`. */
bool gs_entries_add_rpm(GsEntries *entries, const char *path, const char *location,
			const GsWrapped *wrapped, int64_t time, GError **error);

/* A build's entries are kept in the records. */
bool gs_entries_save(const GsEntries *entries, const GsBuild *build, GsChange *change,
		     GError **error);
void gs_entries_remove(const GsBuild *build, GsChange *change);
/* Of every build (GsBuild). */
GsEntries *gs_entries_load(const GPtrArray *builds, const GsChange *change, GError **error);

/* A whole XML document. */
char *gs_entries_xml(const GsEntries *entries, GsIndexKind kind);

typedef struct {
	GsChange *change;
	GsManifest *manifest;
	GsSigner *signer;
	unsigned snapshot;
	int64_t time;
} GsIndexTarget;

/* Stages the signed indexes of a snapshot, and lists them in the manifest. */
bool gs_index_write(const GsEntries *entries, const GsIndexTarget *target, GError **error);
