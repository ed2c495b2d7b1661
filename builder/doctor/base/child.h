/* Runs child processes, from an argument vector and never through a shell. */
#pragma once

#include <sys/types.h>

#include "builder/doctor/base/attributes.h"

#define DOCTOR_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Finds argv[0] on PATH, runs it and waits. Returns its exit status, 128 plus the signal that ended
 * it, or a negative errno when it could not start. With `output`, its standard output is collected
 * there instead of being printed.
 */
DOCTOR_MUST_CHECK int doctor_run(const char *const *argv, const char **output);

/* Adds the sbin folders to PATH, which lacks them for users, under cron and after a plain su. */
void doctor_search_system_folders(void);
/* From now on each child gets a session of its own and no input, so no terminal can end it. */
void doctor_detach_children(void);
/*
 * Starts a child with those descriptors as its standard streams, of which -1 leaves
 * one as it is. Returns its id, or a negative errno.
 */
DOCTOR_MUST_CHECK pid_t doctor_start(const char *const *argv, int input, int output, int errors);
/* Waits for the child, and returns what doctor_run() would. */
DOCTOR_MUST_CHECK int doctor_wait(pid_t child);
