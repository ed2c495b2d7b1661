/* Takes folders out of the list that one assignment of a profile gives its variable. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/migrate/script.h"

typedef struct {
	/* How many of the folders were found. */
	size_t removed;
	/* The value without them, or NULL when nothing would be left of it. */
	const char *value;
	/* Whether the value holds the variable's earlier one, and whether it holds anything more.
	 */
	bool extends, adds_more;
} DoctorShortened;

/* Fails when the value depends on something that only a shell could work out. */
DOCTOR_MUST_CHECK bool doctor_shorten_assignment(const DoctorScript *script, bool is_csh,
						 const DoctorShellCommand *command,
						 DoctorStrings folders, DoctorShortened *result);
