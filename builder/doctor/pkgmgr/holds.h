/* This module writes the holds as apt pins, yum and dnf excludes, or zypper locks. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/pkgmgr/policy.h"

/*
 * Replaces the holds that were written before; empty holds remove them. Returns false after
 * printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_holds_write(const DoctorHost *host, const DoctorHolds *holds);
/* Writes the holds that follow from the preference, then records it. It fails in the same way. */
DOCTOR_MUST_CHECK bool doctor_holds_save(const DoctorHost *host, DoctorPreference preference);
/* On a host that follows its branch, bars an update that could not be installed, and says so. */
void doctor_hold_back_update(DoctorDriver installed, DoctorDriver update);
/* Renews the holds if an add-on was refused, since they may predate a card or a setting. */
void doctor_hold_back_addons(const DoctorReport *refusal);
