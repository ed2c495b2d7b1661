/* Names the stack that a framework needs, for `gpu-doctor check --for`. */
#pragma once

#include "builder/doctor/rules/checks.h"

/*
 * `wanted` is a name in frameworks.tsv, alone or with "-VERSION". Fills `report` and returns 0. Or
 * it sets `problem` to a message, and returns -EINVAL when the table lacks that name or version,
 * and -ENOENT when the tables name no CUDA for it.
 */
DOCTOR_MUST_CHECK int doctor_check_framework(const DoctorHost *host, const char *wanted,
					     DoctorReport *report, const char **problem);
