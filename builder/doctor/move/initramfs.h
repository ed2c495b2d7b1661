/* This module keeps each kernel's initramfs in step with the modules on disk. */
#pragma once

#include "builder/doctor/move/journal.h"

/* Returns a word for each initramfs, which changes when the file does. */
DoctorStrings doctor_initramfs_stamps(const DoctorHost *host);
/* Rebuilds each initramfs that the switch has not rebuilt since it installed the modules. */
DOCTOR_MUST_CHECK bool doctor_initramfs_catch_up(const DoctorHost *host, const DoctorMove *move);
/* Rebuilds each initramfs that does not match the old modules, now that those are back. */
DOCTOR_MUST_CHECK bool doctor_initramfs_revert(const DoctorHost *host, const DoctorMove *move);
