/* What a snapshot offers, read from public/ alone, so that it works on a replica too. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	char *name;
	/* With its release. */
	char *version;
	char *summary;
	/* Borrowed from the manifest. */
	const GsPublicFile *files[GS_FORMAT_COUNT];
} GsListedPackage;

/* Refuses a file that differs from what was signed. */
GS_MUST_CHECK GBytes *gs_public_read(const GsRepository *repository, const GsPublicFile *file,
				     GError **error);
/* A snapshot's Packages file or primary.xml. */
GS_MUST_CHECK char *gs_public_index(const GsRepository *repository, unsigned snapshot,
				    GsFormat format, GError **error);
/* GsListedPackage, in the index's order. */
GS_MUST_CHECK GPtrArray *gs_public_packages(const GsRepository *repository, unsigned snapshot,
					    GError **error);

/* Borrowed GsPublicFile: a snapshot's indexes, and its packages if `with_packages`. */
GS_MUST_CHECK GPtrArray *gs_public_files(const GsRepository *repository, unsigned snapshot,
					 bool with_packages, GError **error);

/* The text of a snapshot's catalog, or of the one that a channel shows. */
GS_MUST_CHECK char *gs_public_catalog(const GsRepository *repository, unsigned snapshot,
				      GError **error);
GS_MUST_CHECK char *gs_repository_catalog(const GsRepository *repository, GsChannel channel,
					  GError **error);
