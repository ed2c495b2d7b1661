/*
 * This module brings prebuilt modules with someone else's transaction. yum's and dnf's hooks add
 * the packages to it. apt's cannot, so they are fetched before dpkg runs and installed after it.
 * Each function that fails has printed the cause.
 */
#pragma once

#include "builder/doctor/pkgmgr/database.h"
#include "builder/doctor/pkgmgr/transaction.h"

#define DOCTOR_FETCHED_MODULES "/var/lib/gpu-stack/fetched-modules"

/* Returns the host's driver after the transaction. It has no version if there is none. */
DoctorDriver doctor_driver_after(const DoctorHost *host, DoctorTransaction transaction);
/* Lists the packages that the transaction lacks. Refuses a new kernel for which there is none. */
DOCTOR_MUST_CHECK bool doctor_kmods_needed(const DoctorHost *host, DoctorTransaction transaction,
					   DoctorKmods *needed);
/* Has apt download them, in the place of any that were fetched before. */
DOCTOR_MUST_CHECK bool doctor_kmods_fetch(DoctorKmods kmods);
/* Returns the paths of the fetched packages. */
DoctorStrings doctor_kmods_fetched(void);
/* Installs those whose driver and kernel have come, and deletes the rest. */
DOCTOR_MUST_CHECK bool doctor_kmods_install_fetched(void);
/* Has dpkg purge the packages of kernels that are gone. */
void doctor_kmods_purge_unused(const DoctorHost *host);
