/* This module runs the install rules on a package manager's transaction. */
#pragma once

#include "builder/doctor/pkgmgr/transaction.h"
#include "builder/doctor/rules/checks.h"

/*
 * Returns the findings about the transaction on the system below `root`. If the transaction brings
 * no driver, stack or toolkit, the system is not read and the report's host is NULL.
 */
DoctorReport doctor_guard_check(const char *root, DoctorTransaction transaction);
