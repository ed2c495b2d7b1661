/*
 * This module turns an installed package back into a package file, so that it can be installed
 * again when no repository has it.
 */
#pragma once

#include "builder/doctor/pkgmgr/database.h"

/*
 * Writes the package into `folder`. The `changed` paths get empty or zeroed stand-ins, because
 * their packaged content is lost. Returns false after printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_repack(const DoctorHost *host, const DoctorDriverPackage *package,
				     DoctorStrings changed, const char *folder);
