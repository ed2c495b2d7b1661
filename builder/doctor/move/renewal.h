/*
 * Before a move, the catalog and kernel headers are installed in transactions of their own. This
 * module sees to it that a failure or a power cut in one of those leaves a clean package database.
 */
#pragma once

#include "builder/doctor/move/journal.h"

/* Upgrades the catalog in such a transaction. Returns false after printing the cause. */
DOCTOR_MUST_CHECK bool doctor_renew_catalog(const DoctorHost *host);
/* Saves the catalog's package and opens the journal. Returns false after printing the cause. */
DOCTOR_MUST_CHECK bool doctor_renewal_begin(const DoctorHost *host);
/* Mends what was left half done, unless all `went_well`. The journal stays if that fails. */
void doctor_renewal_end(const DoctorHost *host, bool went_well);
