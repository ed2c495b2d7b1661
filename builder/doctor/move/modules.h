/*
 * This module builds a driver's kernel modules off to the side, and looks after those on disk. Each
 * function that fails has printed the cause.
 */
#pragma once

#include "builder/doctor/move/journal.h"

#define DOCTOR_DKMS_TREE "/var/lib/dkms/nvidia"
/* The driver's script writes this once it has prepared the next boot. */
#define DOCTOR_MODULES_BUILT "/var/lib/gpu-stack/modules-built"

/* Tells whether modprobe would find that driver's modules for the kernel, and no other's. */
bool doctor_modules_work(const char *kernel, DoctorDriver driver);
/* Tells whether modules for the kernel wait off to the side, or in the copy of the last driver. */
bool doctor_modules_are_ready(const char *kernel, DoctorDriver driver);

/*
 * Builds for each kernel that has headers and lacks the new driver's modules. The sources come from
 * `package`, or from the installed package if that is NULL. Only the move's kernels must succeed.
 */
DOCTOR_MUST_CHECK bool doctor_modules_build(const DoctorHost *host, const DoctorMove *move,
					    const char *package);
/* Copies the builds into DKMS's tree, where the scripts of any release of the packages find them.
 */
DOCTOR_MUST_CHECK bool doctor_modules_hand_over(DoctorDriver driver);
/* Keeps the driver's script from trying to build for any kernel but those. */
DOCTOR_MUST_CHECK bool doctor_modules_skip_all_but(const DoctorHost *host, DoctorStrings kernels,
						   DoctorDriver driver);
/* Deletes all that was built aside. */
void doctor_modules_discard_builds(void);

/* Returns the files below /lib/modules that DKMS installs for the driver. NULL means any kernel. */
DoctorStrings doctor_modules_files(const char *kernel);
/* Deletes a kernel's modules, and DKMS's note that it installed them. */
void doctor_modules_delete(const char *kernel);
