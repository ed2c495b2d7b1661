/* Holds, written down as apt pins, yum and dnf excludes, or zypper locks. */
#pragma once

#include "builder/doctor/pkgmgr/policy.h"

/* Replaces those written before; empty holds remove them. Prints the cause of a failure. */
bool doctor_holds_write(const DoctorHost *host, const DoctorHolds *holds);
