/* What the name of one of our packages says about it. */
#pragma once

#include "builder/doctor/compat/catalog.h"

#define DOCTOR_DRIVER_PREFIX "gpu-stack-driver-"

typedef struct {
	/* One of these two, or neither for another package. */
	const char *branch, *series;
	/* What follows the branch or series, such as "-dkms"; empty for the main package. */
	const char *part;
	/* The flavour, if it holds the kernel module. */
	const char *module;
} DoctorName;

DoctorName doctor_name_parse(const char *package);
const char *doctor_driver_package(const char *version, const char *part);
/* The part that holds the kernel module of that flavour. */
const char *doctor_module_part(const char *module);
/* "535.261.03", or "580.65.06 with open kernel modules". */
const char *doctor_driver_title(DoctorDriver driver);
