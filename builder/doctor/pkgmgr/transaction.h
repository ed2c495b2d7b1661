/* A package manager's transaction, as its hook hands it over. */
#pragma once

#include <stdio.h>

#include "builder/doctor/base/text.h"

typedef struct {
	const char *name;
	/* Without epoch and release; NULL for a package that comes, or goes. */
	const char *before, *after;
	const char *deb;
} DoctorChange;

typedef DOCTOR_ARRAY(DoctorChange) DoctorTransaction;

/* These return false for input of another form. */

/* Lines of "install NAME VERSION" and "remove NAME VERSION". An upgrade is one of each. */
bool doctor_transaction_read_lines(FILE *in, DoctorTransaction *transaction);
/* Version 2 of apt's DPkg::Pre-Install-Pkgs protocol. */
bool doctor_transaction_read_apt(FILE *in, DoctorTransaction *transaction);
/* Asks the actions plugin of dnf5, in its JSON mode. */
bool doctor_transaction_ask_dnf5(FILE *in, FILE *out, DoctorTransaction *transaction);

/* The next line without its end, or NULL. */
const char *doctor_next_line(FILE *in);
