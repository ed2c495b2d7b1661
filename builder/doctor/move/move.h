/*
 * This module changes the host's driver in five steps: check, fetch, build, switch and confirm.
 * Until the switch nothing that the host uses has changed, and after it there is a way back.
 */
#pragma once

#include "builder/doctor/move/conclude.h"
#include "builder/doctor/pkgmgr/transaction.h"

typedef struct {
	DoctorDriver from, to;
	DoctorPreference preference;
	/* The driver also gets the parts that the host needs and lacks. */
	bool completes;
	bool dry_run, assume_yes;
} DoctorMoveRequest;

/*
 * Installs a first driver if `from` has no version, moves to another, or repairs the installed one
 * if that is damaged. The caller holds the lock, and prints the last line of a success. Returns an
 * exit status.
 */
DOCTOR_MUST_CHECK int doctor_move(const DoctorHost *host, DoctorMoveRequest request);
/* Does the same for a move that doctor_foreign_note() has filled in. */
DOCTOR_MUST_CHECK int doctor_move_from_foreign(const DoctorHost *host, DoctorMove *move);
/*
 * Comes before either, with the lock held. It finishes or undoes a move that was cut off, and
 * returns false after printing the cause if no driver is whole.
 */
DOCTOR_MUST_CHECK bool doctor_move_begin(void);
/* Does the same, and also fails if the prebuilt modules that apt fetched cannot be installed. */
DOCTOR_MUST_CHECK bool doctor_move_recover(void);

/*
 * These are for the hooks around someone else's transaction, which is then the switch. The first
 * returns false to refuse it, and the second when the new driver was taken back.
 */
DOCTOR_MUST_CHECK bool doctor_move_stage(DoctorTransaction transaction);
DOCTOR_MUST_CHECK bool doctor_move_confirm(void);
/* Holds back the driver's update in a transaction that the guard refuses, if there is one. */
void doctor_move_decline(DoctorTransaction transaction);
