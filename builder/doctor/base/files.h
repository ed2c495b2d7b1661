/*
 * Reads and writes files below a root. `root` is "" for this machine, and `path` is absolute as
 * seen from inside the root. Symbolic links are followed as a chroot would follow them, so nothing
 * outside is touched.
 */
#pragma once

#include <sys/stat.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/text.h"

enum {
	DOCTOR_MAX_TEXT = 32 << 20
};

/* Returns `path` with every link followed, as seen from inside, or NULL when it leads nowhere. */
const char *doctor_resolve(const char *root, const char *path);
/*
 * A container may have a driver's library mounted under each of its names, with no link between
 * them. Given the soname, this returns the name with the version, and otherwise `path`.
 */
const char *doctor_versioned_path(const char *root, const char *path);
/* Returns the name to hand to libc. Links in the folders are followed, but `path` itself is not. */
const char *doctor_outside_path(const char *root, const char *path);
const char *doctor_base_name(const char *path);
/* Returns "/" for a name without a folder. */
const char *doctor_folder_name(const char *path);
/* Whether `path` is `folder` or lies below it, by their names. Either may be NULL. */
bool doctor_path_within(const char *path, const char *folder);

/* These three follow links, so a dangling one does not exist. */
DOCTOR_MUST_CHECK bool doctor_stat(const char *root, const char *path, struct stat *status);
bool doctor_exists(const char *root, const char *path);
bool doctor_is_folder(const char *root, const char *path);
/* Whether `path` is surely not there, rather than in a folder that this user may not enter. */
bool doctor_is_known_missing(const char *root, const char *path);
/* Returns where the link points, or NULL when `path` is not a link. */
const char *doctor_read_link(const char *root, const char *path);

/*
 * Returns up to `limit` bytes of a regular file with a NUL after them, or NULL when it cannot be
 * read. `length` may be NULL.
 */
DOCTOR_MUST_CHECK char *doctor_read_bytes(const char *root, const char *path, size_t limit,
					  size_t *length);
/* Returns up to DOCTOR_MAX_TEXT bytes of a text file, or NULL when it cannot be read. */
DOCTOR_MUST_CHECK char *doctor_read(const char *root, const char *path);
/* Returns the first line, trimmed, or NULL when that is missing or empty. */
DOCTOR_MUST_CHECK const char *doctor_read_line(const char *root, const char *path);

/* Returns the sorted names in a folder, or none when it cannot be read. */
DoctorStrings doctor_list(const char *root, const char *path);
/* Returns all that is below a folder, each folder before what is in it. No link is followed. */
DoctorStrings doctor_walk(const char *root, const char *path);
/* Returns the sorted paths that match a shell pattern, dangling links included. */
DoctorStrings doctor_glob(const char *root, const char *pattern);

/* Makes the folder and its parents, with mode 0755. Returns 0 or a negative errno. */
DOCTOR_MUST_CHECK int doctor_make_folders(const char *root, const char *path);
/* These make the folders, then replace the file atomically. They return 0 or a negative errno. */
DOCTOR_MUST_CHECK int doctor_write(const char *root, const char *path, const char *text,
				   mode_t mode);
DOCTOR_MUST_CHECK int doctor_write_bytes(const char *root, const char *path, const void *bytes,
					 size_t length, mode_t mode);

/* Removes a file or a whole folder, by the name that libc takes. Returns 0 or a negative errno. */
DOCTOR_MUST_CHECK int doctor_tree_remove(const char *name);
/* Does the same where whatever needs the name gone fails next. */
void doctor_delete(const char *name);
