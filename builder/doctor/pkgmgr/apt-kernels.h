/* This module reads the kernels and prebuilt modules in apt's indexes, and pins kernels. */
#pragma once

#include "builder/doctor/pkgmgr/policy.h"

/* Returns the packages with prebuilt modules that apt can fetch for that driver's branch. */
DoctorKmods doctor_apt_kmods(DoctorDriver driver);
/*
 * Pins each update that would bring a kernel which the holds keep back, and removes the pins if
 * there are none. Returns false after printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_apt_hold_kernels(const DoctorHost *host, const DoctorHolds *holds);
