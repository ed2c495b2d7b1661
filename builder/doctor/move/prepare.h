/*
 * This module takes the steps of a move that change nothing which the host uses: check, fetch and
 * build. Each function that fails has printed the cause.
 */
#pragma once

#include "builder/doctor/move/condition.h"

/* Fills in the move between its `from` and `to`, and finds the condition of the old driver. */
DOCTOR_MUST_CHECK bool doctor_move_plan(const DoctorHost *host, DoctorMove *move,
					DoctorCondition *old);
/*
 * Checks the kernels, the parts, and room and write access. `files` has the new packages if they
 * are at hand; without them the catalog has to tell.
 */
DOCTOR_MUST_CHECK bool doctor_move_check(const DoctorHost *host, const DoctorMove *move,
					 const DoctorCondition *old, DoctorDriverPackages files);
/* Tells whether the move's new driver is the one that is kept from the last move. */
bool doctor_move_has_local_copy(const DoctorMove *move);
/* Lists the new packages, from that copy or else by downloading them. */
DOCTOR_MUST_CHECK bool doctor_move_fetch(const DoctorHost *host, const DoctorMove *move,
					 const DoctorCondition *old, DoctorDriverPackages *files);
/* Saves the way back, builds the modules and sets room aside, so that the switch can begin. */
DOCTOR_MUST_CHECK bool doctor_move_prepare(const DoctorHost *host, DoctorMove *move,
					   const DoctorCondition *old, DoctorDriverPackages files);

/* Downloads the driver that a first install would bring, and deletes it again. */
DOCTOR_MUST_CHECK bool doctor_can_fetch_first_driver(const DoctorHost *host);
