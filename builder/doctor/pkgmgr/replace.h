/*
 * This module has the package manager download another driver, whatever is held, and later install
 * it in one transaction. Each function that fails has printed the cause.
 */
#pragma once

#include "builder/doctor/pkgmgr/database.h"

/* Set for the package manager that a move runs, whose hooks then have nothing to do. */
#define DOCTOR_MOVING_VARIABLE "GPU_STACK_MOVING"

typedef struct {
	DoctorDriver from, to;
	DoctorDriverPackages installed;
	/* The names of the packages to have afterwards. */
	DoctorStrings wanted;
	/* Our toolkit packages that come too, at whichever version the package manager takes. */
	DoctorStrings toolkits;
	/* Where the downloads go. */
	const char *folder;
	/* Packages that are installed at the new version are downloaded too. */
	bool everything;
	/* Without this, zypper gives up where the other package managers remove what is in the way.
	 */
	bool removes_dependants;
	/* It fails rather than remove any package. */
	bool only_adds;
} DoctorReplacement;

/* Has the package manager say which packages it would remove. It fails if there are none. */
DOCTOR_MUST_CHECK bool doctor_manager_try(const DoctorHost *host,
					  const DoctorReplacement *replacement,
					  DoctorStrings *removed);
/* Downloads the packages and what they need, and lists those of the driver. */
DOCTOR_MUST_CHECK bool doctor_manager_fetch(const DoctorHost *host,
					    const DoctorReplacement *replacement,
					    DoctorDriverPackages *files);
/* Runs the transaction on what was downloaded. */
DOCTOR_MUST_CHECK bool doctor_manager_replace(const DoctorHost *host,
					      const DoctorReplacement *replacement);
/* Returns the files of those rpms that lie in a package manager's cache or a local repository. */
DoctorStrings doctor_manager_find_downloads(const DoctorHost *host, DoctorStrings names,
					    const char *version);
/* Deletes yum's notes of an unfinished move, which yum-complete-transaction would carry out. */
void doctor_manager_forget_transaction(void);
/* Returns a command that has apt put just those packages, as in NAME=VERSION, into the folder. */
const char *const *doctor_apt_download_command(const char *folder, DoctorStrings packages);
