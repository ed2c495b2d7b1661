/* The holds in each package manager's own form. Each returns false after printing the cause. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/pkgmgr/policy.h"

DOCTOR_MUST_CHECK bool doctor_holds_write_pins(const DoctorHost *host, const DoctorHolds *holds);
DOCTOR_MUST_CHECK bool doctor_holds_write_excludes(const DoctorHost *host,
						   const DoctorHolds *holds);
DOCTOR_MUST_CHECK bool doctor_holds_write_locks(const DoctorHost *host, const DoctorHolds *holds);
/* Returns zypper's file of locks without ours. */
const char *doctor_holds_foreign_locks(const DoctorHost *host);
