/*
 * This module builds a driver's kernel modules off to the side, where they wait for the switch.
 * Each function that fails has printed the cause.
 */
#pragma once

#include "builder/doctor/move/journal.h"

/* Tells whether modules for the kernel wait off to the side, or in the copy of the last driver. */
bool doctor_builds_have(const char *kernel, DoctorDriver driver);

/* Unpacks a -dkms package below `folder`, in such a way that DKMS can build from there. */
DOCTOR_MUST_CHECK bool doctor_builds_unpack(const DoctorHost *host, const char *package,
					    const char *version, const char *folder);
/*
 * Builds for each kernel that has headers and lacks the new driver's modules. The sources come from
 * `package`, or from the installed package if that is NULL. Only the move's kernels must succeed.
 */
DOCTOR_MUST_CHECK bool doctor_builds_make(const DoctorHost *host, const DoctorMove *move,
					  const char *package);
/*
 * Copies the builds into DKMS's tree, where the scripts of any release of the packages find them.
 * DKMS itself ignores them until those scripts add the sources.
 */
DOCTOR_MUST_CHECK bool doctor_builds_hand_over(DoctorDriver driver);
/* Keeps the driver's script from trying to build for any kernel but those. */
DOCTOR_MUST_CHECK bool doctor_builds_skip_all_but(const DoctorHost *host, DoctorStrings kernels,
						  DoctorDriver driver);
/* Deletes all that was built aside. */
void doctor_builds_discard(void);
