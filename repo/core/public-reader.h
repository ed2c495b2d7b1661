/* Reads published files and indexes from public/ alone, so that it works on a replica too. */
#pragma once

#include "repo/core/repository.h"

/* Returns the architectures that a snapshot has indexes for. */
GsArchitectureSet gs_public_architectures(const GsManifest *manifest, unsigned snapshot);
/* Returns those that the repository serves, which are those of all its snapshots. */
GsArchitectureSet gs_public_served_architectures(const GsManifest *manifest);

/* Returns the file's content, and fails if its SHA-256 is not the manifest's. */
GS_MUST_CHECK GBytes *gs_public_read(const GsRepository *repository, const GsPublicFile *file,
				     GError **error);
/* Returns a snapshot's primary.xml.gz. */
GS_MUST_CHECK const GsPublicFile *gs_public_yum_index(const GsManifest *manifest, unsigned snapshot,
						      GError **error);
/* Returns the text of an architecture's Packages file, or of the primary.xml that all share. */
GS_MUST_CHECK char *gs_public_index(const GsRepository *repository, unsigned snapshot,
				    GsFormat format, GsArchitecture architecture, GError **error);
/* Returns the text of /usr/share/gpu-stack/NAME in a catalog's deb, or an empty one if none. */
GS_MUST_CHECK char *gs_public_catalog_file(const GsRepository *repository, const GsPublicFile *deb,
					   const char *name, GError **error);
