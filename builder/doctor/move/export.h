/* This module builds a driver's modules for one kernel, and packs them for the repository. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/facts/host.h"

/* Returns the kernels that have headers, oldest first, whether or not they can boot here. */
DoctorKernelList doctor_exportable_kernels(const DoctorHost *host);
/*
 * Fetches the published sources, builds them in a temporary folder and writes `file`, whole or not
 * at all. Returns false after printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_export_modules(const DoctorHost *host, DoctorDriver driver,
					     const DoctorKernel *kernel, const char *file);
