/* This module is the table of gpu-doctor's commands, which main.c dispatches on. */
#pragma once

#include <stddef.h>

typedef struct {
	const char *name;
	/* Runs the command, whose name is argv[0], and returns the exit status. */
	int (*run)(int argc, char **argv);
	/* The line that describes the command in `gpu-doctor --help`. */
	const char *summary;
	/* One command line, which both the overview and the command's own help show. */
	const char *example;
	/* What `gpu-doctor NAME --help` prints above the example: usage, then options. */
	const char *help;
} DoctorCommand;

/* The table ends with a row whose name is NULL. */
extern const DoctorCommand doctor_commands[];
