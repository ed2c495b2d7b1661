/* `gpu-doctor check --for`: the stack that a framework needs. */
#pragma once

#include "builder/doctor/rules/checks.h"

/*
 * `wanted` is a name in frameworks.tsv, alone or with "-VERSION". One that is not there ends the
 * program with DOCTOR_EXIT_USAGE.
 */
DoctorReport doctor_check_framework(const DoctorHost *host, const char *wanted);
