/* Reads what a snapshot offers from public/ alone, so that it works on a replica too. */
#pragma once

#include "repo/core/repository.h"

#define GS_CATALOG_PACKAGE "gpu-stack-catalog"

/* What an index says of one deb or rpm. A text that it lacks is NULL or empty. */
typedef struct {
	char *architecture;
	/* A deb's maintainer, or an rpm's vendor or else its packager. */
	char *packager;
	/* Only rpms state one. */
	char *licence;
} GsListedDetails;

typedef struct {
	char *name;
	/* The version includes the release. */
	char *version;
	char *summary;
	bool is_as_is;
	/* A package for all is listed once, with the first architecture of its snapshot. */
	GsArchitecture architecture;
	bool is_for_all;
	/* The files are borrowed from the manifest. An as-is package may lack one of them. */
	const GsPublicFile *files[GS_FORMAT_COUNT];
	/* These are sure to be filled in only by gs_public_packages_in_detail(). */
	GsListedDetails details[GS_FORMAT_COUNT];
} GsListedPackage;

bool gs_listed_package_serves(const GsListedPackage *package, GsArchitecture architecture);
/* Returns the name of its architecture, or "all". */
const char *gs_listed_package_architecture(const GsListedPackage *package);

/* Returns the architectures that a snapshot has indexes for. */
GsArchitectureSet gs_public_architectures(const GsManifest *manifest, unsigned snapshot);
/* Returns those that the repository serves, which are those of all its snapshots. */
GsArchitectureSet gs_public_served_architectures(const GsManifest *manifest);

/* Returns the first line of a field of a Packages stanza, or an empty string. */
char *gs_stanza_field(const char *stanza, const char *name);

/* Returns the file's content, and fails if its SHA-256 is not the manifest's. */
GS_MUST_CHECK GBytes *gs_public_read(const GsRepository *repository, const GsPublicFile *file,
				     GError **error);
/* Returns the text of an architecture's Packages file, or of the primary.xml that all share. */
GS_MUST_CHECK char *gs_public_index(const GsRepository *repository, unsigned snapshot,
				    GsFormat format, GsArchitecture architecture, GError **error);
/* Returns the GsListedPackage of all a snapshot's architectures, in the order of its indexes. */
GS_MUST_CHECK GPtrArray *gs_public_packages(const GsRepository *repository, unsigned snapshot,
					    GError **error);
/* The same with their details, which takes longer. */
GS_MUST_CHECK GPtrArray *gs_public_packages_in_detail(const GsRepository *repository,
						      unsigned snapshot, GError **error);

/* Returns borrowed GsPublicFile: a snapshot's indexes, and its packages if `with_packages`. */
GS_MUST_CHECK GPtrArray *gs_public_files(const GsRepository *repository, unsigned snapshot,
					 bool with_packages, GError **error);

/* Returns the deb of an architecture's catalog package among a snapshot's GsListedPackage. */
GS_MUST_CHECK const GsPublicFile *gs_public_catalog_deb(const GPtrArray *packages,
							unsigned snapshot,
							GsArchitecture architecture,
							GError **error);
/* Returns the text of /usr/share/gpu-stack/NAME in such a deb. It is empty if there is none. */
GS_MUST_CHECK char *gs_public_catalog_file(const GsRepository *repository, const GsPublicFile *deb,
					   const char *name, GError **error);
/* Returns the text of an architecture's catalog in a snapshot. */
GS_MUST_CHECK char *gs_public_catalog(const GsRepository *repository, unsigned snapshot,
				      GsArchitecture architecture, GError **error);
