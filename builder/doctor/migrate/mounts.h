/*
 * Tells which paths other hosts may use too, and where file systems are mounted. Paths are as seen
 * from inside the root, with the links in their folders followed.
 */
#pragma once

#include "builder/doctor/base/text.h"

typedef struct {
	const char *point, *type;
	/* Whether it shows only a folder of its file system. */
	bool is_bound;
} DoctorMount;

typedef DOCTOR_ARRAY(DoctorMount) DoctorMountTable;

typedef struct {
	const char *root;
	/* What this process sees, and what the system below --root says of itself. */
	DoctorMountTable actual, recorded;
	/* The folders that this host serves over NFS, and the links that lead out of /usr/local. */
	DoctorStrings exports, links;
} DoctorMounts;

DoctorMounts doctor_mounts_read(const char *root);
/* Returns a clause that says why other hosts may use `path`, or NULL when it is this host's own. */
const char *doctor_why_shared(const DoctorMounts *mounts, const char *path);
/* Returns a mount point at or below `path`, or NULL. */
const char *doctor_mount_inside(const DoctorMounts *mounts, const char *path);
/* Whether a file can go from one place to the other without being copied. */
bool doctor_can_rename(const DoctorMounts *mounts, const char *from, const char *to);
/* Returns `path`, or else the nearest folder above it that exists, with every link followed. */
const char *doctor_nearest_existing(const char *root, const char *path);
