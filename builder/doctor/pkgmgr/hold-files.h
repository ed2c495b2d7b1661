/* This module rewrites a package manager's file that has holds in it. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/facts/host.h"

/*
 * Leaves a file that has that text alone, and removes it for an empty one. Returns false after
 * printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_hold_file_write(const DoctorHost *host, const char *path,
					      const char *text);
