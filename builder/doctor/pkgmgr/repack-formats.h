/* Declares the writers behind repack.h. Each writes one package to the open `file`. */
#pragma once

#include "builder/doctor/pkgmgr/database.h"

DOCTOR_MUST_CHECK bool doctor_repack_deb(const DoctorHost *host, const DoctorDriverPackage *package,
					 DoctorStrings changed, int file);
DOCTOR_MUST_CHECK bool doctor_repack_rpm(const DoctorHost *host, const DoctorDriverPackage *package,
					 DoctorStrings changed, int file);
