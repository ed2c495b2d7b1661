/* This module works out how much room a move takes on each file system. */
#pragma once

#include "builder/doctor/move/journal.h"

/*
 * Returns what the move still needs, from its step on. `files` has the new packages if they are at
 * hand. Otherwise the catalog gives their sizes, or else they count as large as those `installed`.
 */
DoctorNeeds doctor_move_needs(const DoctorHost *host, const DoctorMove *move,
			      DoctorDriverPackages installed, DoctorDriverPackages files);
/* Returns what only the switch needs, once the rest is on disk. */
DoctorNeeds doctor_switch_needs(const DoctorHost *host, const DoctorMove *move,
				DoctorDriverPackages installed, DoctorDriverPackages files);
