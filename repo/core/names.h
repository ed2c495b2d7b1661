/* The naming rules for stack packages and for the package files in the pool. */
#pragma once

#include "builder/model/package.h"

/* Returns "8.0" for gpu-stack-8.0 and for every gpu-stack-8.0-*, and NULL for other packages. */
char *gs_name_stack(const char *package);
/*
 * Tells whether users ask for the package by name, so that it must be installable. Those are the
 * stacks, their toolkits and gpu-stack-release.
 */
bool gs_name_is_entry_point(const char *package);

/* Tells whether the name is kept for our packages, whether or not one has it yet. */
bool gs_name_is_reserved(const char *package);

/* Returns a package file's path below deb/ or rpm/. `version` includes the release. */
char *gs_name_pool_path(GsFormat format, const char *package, const char *version,
			GsArchitecture architecture);
/* The same below public/, as the manifest has it. */
char *gs_name_public_path(GsFormat format, const char *package, const char *version,
			  GsArchitecture architecture);
/*
 * Returns the path below public/ of a package that is published as it is. Its folder is named
 * after the start of `digest`.
 */
char *gs_name_as_is_path(GsFormat format, const char *digest, const char *package,
			 const char *version, const char *architecture);
/* Tells whether a path below public/, deb/ or rpm/ is such a one. */
bool gs_name_is_as_is_path(const char *path);
/* Tells whether such a path is that of an `all` deb or a `noarch` rpm. */
bool gs_name_is_path_for_all(const char *path);
/* Returns the qualified name, version and release in the path of a deb of ours, or else NULL. */
char **gs_name_split_deb(const char *path);

/* Returns the version without an epoch of 0, which means the same as none. */
const char *gs_name_without_zero_epoch(const char *version);
/* Returns an rpm's "[EPOCH:]VERSION-RELEASE". `epoch` may be NULL or empty. */
char *gs_name_rpm_version(const char *epoch, const char *version, const char *release);

/* Returns the format's own name for the architecture. */
const char *gs_name_architecture(GsFormat format, GsArchitecture architecture);
/* Returns its word for a package that suits every architecture. */
const char *gs_name_for_all(GsFormat format);
/* Returns the folder of an architecture's apt index, below the suite's and with a final slash. */
char *gs_name_apt_folder(GsArchitecture architecture);
