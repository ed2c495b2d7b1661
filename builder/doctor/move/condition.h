/* This module finds out from the package database and the files whether a driver is whole. */
#pragma once

#include "builder/doctor/move/journal.h"

typedef enum {
	DOCTOR_WHOLE,
	/* The files are right, but the modules, the loader's cache or dpkg's state are not. */
	DOCTOR_NOT_SET_UP,
	DOCTOR_FILES_DAMAGED,
	/* Packages are missing, half unpacked or of another version. */
	DOCTOR_PACKAGES_DAMAGED,
} DoctorDamage;

typedef struct {
	DoctorDamage damage;
	/* A clause that names the worst fault, or NULL for a whole driver. */
	const char *fault;
	/* The installed driver packages, and their paths that have changed, harmlessly or not. */
	DoctorDriverPackages installed;
	DoctorChangedPaths changed;
} DoctorCondition;

/*
 * Judges `driver`, which must have the `packages` beside its two main ones, and modules for those
 * `kernels` that still exist. Returns false after printing the cause if the database is unreadable.
 */
DOCTOR_MUST_CHECK bool doctor_inspect(const DoctorHost *host, DoctorDriver driver,
				      DoctorStrings packages, DoctorStrings kernels,
				      DoctorCondition *condition);
/* Returns the driver that is on record, or else the one of which packages are left, if any. */
DoctorDriver doctor_present_driver(const DoctorHost *host, DoctorDriverPackages installed);
/* Returns the packages that give `driver` the same parts as those named in `model`, but no kmods.
 */
DoctorStrings doctor_same_parts(DoctorDriver driver, DoctorStrings model);
/* Returns those, and the prebuilt modules that there are for the host's kernels if it takes them.
 */
DoctorStrings doctor_all_parts(const DoctorHost *host, DoctorDriver driver, DoctorStrings model);
