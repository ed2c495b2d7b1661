/*
 * Runs the long steps of a change that must survive a dropped connection. The children write to a
 * file that is copied to the terminal, so they notice neither its end nor that of this process.
 */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/text.h"

/* From now on a hang-up is ignored, and SIGINT and SIGTERM only ask to cancel. */
void doctor_supervise_begin(void);
/* Drops output that can no longer be written, so that it does not change the exit status. */
void doctor_supervise_end(void);
bool doctor_is_cancelled(void);

typedef struct {
	/* A request to cancel ends the child and all that it started. */
	bool cancellable;
	/* The child's output is shown only if it fails. */
	bool quiet;
	/* A line to print first. On a terminal it shows the time that has passed. */
	const char *progress;
} DoctorStep;

/* Returns whether the command succeeded. */
DOCTOR_MUST_CHECK bool doctor_supervise(const char *const *argv, DoctorStep step);
/* Runs a quiet step that cannot be cancelled. */
DOCTOR_MUST_CHECK bool doctor_run_quietly(const char *const *argv);
/* Returns the words of `command` followed by `arguments`, as an argument vector. */
const char *const *doctor_command(const char *command, DoctorStrings arguments);
/* Returns the argument vector that has sh run `script`, with `arguments` as its "$@". */
const char *const *doctor_script(const char *script, DoctorStrings arguments);

/* Asks a question whose default is yes. Anything else, and the end of the input, means no. */
bool doctor_confirm(const char *question);
