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
} GsIndexFragments;

GsIndexFragments *gs_fragments_new(void);
void gs_fragments_free(GsIndexFragments *fragments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsIndexFragments, gs_fragments_free)

/* `location` is below deb/ or rpm/. */
void gs_fragments_add_deb(GsIndexFragments *fragments, const char *control, const char *location,
			  const GsWrittenFile *written);
/* Reads only the headers of the file at `path`. */
GS_MUST_CHECK bool gs_fragments_add_rpm(GsIndexFragments *fragments, const char *path,
					const char *location, const GsWrittenFile *written,
					int64_t time, GError **error);

/* A build's entries are kept in the records. */
GS_MUST_CHECK bool gs_fragments_save(const GsIndexFragments *fragments, const GsBuild *build,
				     GsTransaction *transaction, GError **error);
void gs_fragments_remove(const GsBuild *build, GsTransaction *transaction);
/* Of every build (GsBuild). */
GS_MUST_CHECK GsIndexFragments *gs_fragments_load(const GPtrArray *builds,
						  const GsTransaction *transaction, GError **error);

/* A whole XML document. */
char *gs_fragments_xml(const GsIndexFragments *fragments, GsIndexKind kind);

typedef struct {
	GsTransaction *transaction;
	GsManifest *manifest;
	GsSigner *signer;
	unsigned snapshot;
	int64_t time;
} GsIndexTarget;

/* Stages the signed indexes of a snapshot, and lists them in the manifest. */
GS_MUST_CHECK bool gs_index_write(const GsIndexFragments *fragments, const GsIndexTarget *target,
				  GError **error);
