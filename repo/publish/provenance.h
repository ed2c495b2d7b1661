/*
 * The provenance says which downloads each package of a snapshot was made from. It is published as
 * provenance.json in each architecture's catalog package, since a replica has neither builds nor
 * listings.
 */
#pragma once

#include "repo/core/public-packages.h"

/*
 * Returns the provenance of those builds (GsBuild) that serve the architecture. It reads the
 * listings only of downloads that neither channel's provenance names yet.
 */
char *gs_provenance_text(GsRepository *repository, const GPtrArray *builds,
			 GsArchitecture architecture);

typedef struct GsProvenance GsProvenance;

/*
 * `packages` are the snapshot's GsListedPackage. If an earlier gpu-stack published it without a
 * provenance, an origin makes one from its records, and a replica gets one that knows nothing.
 */
GS_MUST_CHECK GsProvenance *gs_provenance_load(GsRepository *repository, unsigned snapshot,
					       const GPtrArray *packages, GError **error);
void gs_provenance_free(GsProvenance *provenance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsProvenance, gs_provenance_free)

/* Where one deb or rpm came from. What is not known is NULL. The strings are borrowed. */
typedef struct {
	/* The product recipe that made it and, for an add-on, that one's name in the catalog. */
	const char *product;
	const char *addon;
	/*
	 * An array of objects with `name`, `sha256` and `folder`, each of which may be null. It is
	 * empty for the own packages.
	 */
	json_t *downloads;
} GsPedigree;

GsPedigree gs_provenance_find(const GsProvenance *provenance, const GsListedPackage *package,
			      GsFormat format);
void gs_pedigree_clear(GsPedigree *pedigree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsPedigree, gs_pedigree_clear)

/* Returns the version of a package of ours without its release. */
char *gs_listed_package_group_version(const GsListedPackage *package);
