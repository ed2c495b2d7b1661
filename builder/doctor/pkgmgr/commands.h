/* Work that gpu-doctor gives to this machine's package manager. */
#pragma once

#include "builder/doctor/facts/host.h"

/* Ubuntu 14.04's and Debian 8's. */
bool doctor_manager_is_apt_1_0(const DoctorHost *host);

/* Fetches the repository's index and installs its catalog. Silent unless it fails. */
bool doctor_manager_update_catalog(const DoctorHost *host);

/* Installs the missing headers of every kernel, and says which could not be had. */
void doctor_manager_install_headers(const DoctorHost *host);

/* The installed driver packages, also those that were left half-installed. */
DoctorStrings doctor_manager_driver_packages(const DoctorHost *host);

/* dnf erases only what conflicts, which a former branch's documentation does not. */
void doctor_manager_erase_other_branches(const DoctorHost *host, const char *version);

typedef struct {
	DoctorDriver from, to;
	/* Names of the packages that are there, and of those to have afterwards. */
	DoctorStrings present, wanted;
	bool assume_yes;
} DoctorMove;

/* One transaction that makes the move, whatever is held. */
DoctorStrings doctor_manager_move_command(const DoctorHost *host, const DoctorMove *move);
