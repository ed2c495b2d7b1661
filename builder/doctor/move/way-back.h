/*
 * This module saves the installed driver in a folder, as package files and modules, and puts it
 * back from there with no repository and no compiler. Each function that fails has printed the
 * cause.
 */
#pragma once

#include "builder/doctor/move/journal.h"

/* The modules and DKMS's entries lie below this, in the saved folder, under their own paths. */
#define DOCTOR_SAVED_MODULES "/modules"

/* `changed` has the packaged paths that differ on disk, which are saved as they are. */
DOCTOR_MUST_CHECK bool doctor_way_back_save(DoctorDriver driver, const DoctorHost *host,
					    DoctorDriverPackages installed, DoctorStrings changed);
/* Returns the driver that is saved in `folder`. Its version is NULL when there is none. */
DoctorDriver doctor_way_back_driver(const char *folder);
DOCTOR_MUST_CHECK bool doctor_way_back_packages(const DoctorHost *host, const char *folder,
						DoctorDriverPackages *files);
/* Returns the paths that had changed before the driver in `folder` was saved. */
DoctorStrings doctor_way_back_changed(const char *folder);
/* Makes those of them that start with `prefix` what they were, or absent if they were. */
DOCTOR_MUST_CHECK bool doctor_way_back_restore_changed(const char *folder, const char *prefix);
/* Makes the modules and DKMS's entries what they were before the move. */
DOCTOR_MUST_CHECK bool doctor_way_back_restore_modules(const DoctorHost *host);
/* Keeps the way back of a move that succeeded, in place of the one before. */
void doctor_way_back_keep(void);
