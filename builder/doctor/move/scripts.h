/* This module runs the shell functions that a move shares with the driver's own scripts. */
#pragma once

#include "builder/doctor/base/supervise.h"

/* `call` is the name of a function in specs/scripts/parts, then its arguments. */
DOCTOR_MUST_CHECK bool doctor_run_function(const char *const *call, DoctorStep step);
