/* This module builds and runs the commands of this machine's package manager. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/facts/host.h"

/* Tells whether the host has apt 1.0, as Ubuntu 14.04 and Debian 8 do. */
bool doctor_manager_is_apt_1_0(const DoctorHost *host);

/* Fetches the repository's index and upgrades the catalog. It prints only errors. */
DOCTOR_MUST_CHECK bool doctor_manager_update_catalog(const DoctorHost *host);

/* Installs the missing headers of every kernel, and says which could not be installed. */
void doctor_manager_install_headers(const DoctorHost *host);

/* Returns the names of our installed driver packages, half-installed ones included. */
DoctorStrings doctor_manager_driver_packages(const DoctorHost *host);

/*
 * Under dnf, removes the driver packages of every branch but that of `version`. dnf erases only
 * what conflicts, and the documentation of the previous branch does not.
 */
void doctor_manager_erase_other_branches(const DoctorHost *host, const char *version);

/* A change from one driver to another. */
typedef struct {
	DoctorDriver from, to;
	/* The names of the installed packages, and of those to have afterwards. */
	DoctorStrings present, wanted;
	bool assume_yes;
} DoctorMove;

/* Returns the argument vector of one transaction that makes the move, whatever is held. */
DoctorStrings doctor_manager_move_command(const DoctorHost *host, const DoctorMove *move);
