#pragma once

#include <stddef.h>

typedef struct {
	const char *name;
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
	const char *summary;
	/* One command line, for the overview. */
	const char *example;
	/* What `gpu-doctor NAME --help` prints above the example: usage, then options. */
	const char *help;
} DoctorCommand;

/* Ends with a row that has no name. */
extern const DoctorCommand doctor_commands[];
