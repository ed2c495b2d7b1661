/*
 * This module ends a move whose switch has begun, whether that went well, failed or was cut off: it
 * confirms the new driver, or else goes back. The caller holds the lock.
 */
#pragma once

#include "builder/doctor/move/journal.h"

typedef enum {
	DOCTOR_HAS_NEW_DRIVER,
	DOCTOR_HAS_OLD_DRIVER,
	/* The journal stays, for the next run or boot. */
	DOCTOR_MOVE_UNFINISHED,
	/* A move without a way back has failed, and is over. */
	DOCTOR_STILL_DAMAGED,
} DoctorOutcome;

/* Installs the move's new driver from `files`, with neither a repository nor a resolver. */
DOCTOR_MUST_CHECK bool doctor_move_switch_locally(const DoctorHost *host, const DoctorMove *move,
						  DoctorDriverPackages files);
/* `went_well` says that the switch has just run to its end, scripts and all. */
DoctorOutcome doctor_move_conclude(DoctorMove *move, bool went_well);
/* Ends a move whose switch has not begun. */
DoctorOutcome doctor_move_abandon(const DoctorMove *move);
/* Prints the line that says which driver a failed move has left, and returns the exit status. */
int doctor_move_fail(const DoctorMove *move, DoctorOutcome outcome);
