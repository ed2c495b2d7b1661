/* Finds out how much room a path's file system has, and whether root may write at that path. */
#pragma once

#include "builder/doctor/facts/host.h"

typedef enum {
	DOCTOR_WRITABLE, /* as far as this user can tell */
	DOCTOR_READ_ONLY,
	DOCTOR_IMMUTABLE,
	DOCTOR_ROOT_DENIED, /* as on NFS with root_squash */
	DOCTOR_NOT_A_FOLDER,
	DOCTOR_DANGLING_LINK,
} DoctorAccess;

typedef struct {
	/* The path, or else the nearest part of it that exists, with links followed. */
	const char *folder;
	DoctorAccess access;
	/* Folders that draw on the same free space have the same id. It is NULL when unknown. */
	const char *id;
	/* Each is -1 when the file system does not say. */
	long long free_bytes, free_inodes;
} DoctorDisk;

/* Asks the kernel at every call. `path` is a folder, which need not exist. */
DoctorDisk doctor_disk_at(const DoctorHost *host, const char *path);
