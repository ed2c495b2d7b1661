/* This module installs a driver from package files alone, over whatever state the host is in. */
#pragma once

#include "builder/doctor/move/journal.h"

/* Removes each driver package that is not among `files`. Returns false after printing the cause. */
DOCTOR_MUST_CHECK bool doctor_install_clear(const DoctorHost *host, DoctorDriverPackages files);
/* Unpacks the files, which must not be refused whatever the guard would say of that driver. */
DOCTOR_MUST_CHECK bool doctor_install_unpack(const DoctorHost *host, DoctorDriver driver,
					     DoctorDriverPackages files);
/* Does all that the packages' scripts do after unpacking. Only an inspection tells the result. */
void doctor_install_set_up(const DoctorHost *host, const DoctorMove *move, DoctorDriver driver);
