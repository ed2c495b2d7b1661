/* Runs child processes, from an argument vector and never through a shell. */
#pragma once

#include "builder/doctor/base/attributes.h"

#define DOCTOR_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Finds argv[0] on PATH, runs it and waits. Returns its exit status, 128 plus the signal that ended
 * it, or a negative errno when it could not start. With `output`, its standard output is collected
 * there instead of being printed.
 */
DOCTOR_MUST_CHECK int doctor_run(const char *const *argv, const char **output);
