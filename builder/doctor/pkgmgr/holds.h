/* This module writes the holds as apt pins, yum and dnf excludes, or zypper locks. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/pkgmgr/policy.h"

/*
 * Replaces the holds that were written before; empty holds remove them. Returns false after
 * printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_holds_write(const DoctorHost *host, const DoctorHolds *holds);
