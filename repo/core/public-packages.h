/* Lists the packages of a snapshot from its published indexes, which a replica has too. */
#pragma once

#include "repo/core/public-reader.h"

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
/* Returns the text of an architecture's catalog in a snapshot. */
GS_MUST_CHECK char *gs_public_catalog(const GsRepository *repository, unsigned snapshot,
				      GsArchitecture architecture, GError **error);
