/* These are the steps of `gpu-doctor guard` that concern kernels. Each returns whether it
 * succeeded. */
#pragma once

#include "builder/doctor/pkgmgr/transaction.h"

/*
 * Under apt, the first two ask it what is on offer. Under yum and dnf, `offers` has each package
 * with prebuilt modules as NAME=VERSION, and the answer is printed for the plugin.
 */

/*
 * Holds back the kernels that have no prebuilt modules. yum and dnf list theirs in `kernels`, and
 * get a line with each release to hide, and "driver VERSION" for an update that has lost its
 * modules.
 */
DOCTOR_MUST_CHECK bool doctor_guard_hold_kernels(DoctorTransaction kernels, DoctorStrings offers);
/* Brings the prebuilt modules that the transaction lacks. */
DOCTOR_MUST_CHECK bool doctor_guard_bring_modules(DoctorTransaction transaction,
						  DoctorStrings offers);
/* After a transaction, installs the modules that were fetched, and warns of a kernel without any.
 */
DOCTOR_MUST_CHECK bool doctor_guard_kernels_came(DoctorStrings kernels);
