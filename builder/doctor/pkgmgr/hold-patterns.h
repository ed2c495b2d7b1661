/* This module writes the patterns that apt's pins and the excludes of yum and dnf have in common.
 */
#pragma once

#include "builder/doctor/rules/addons.h"

/*
 * Returns patterns, each both a glob and a regular expression, for how a version starts that is
 * `from` or later. No field has more than two digits.
 */
DoctorStrings doctor_version_starts_from(const char *from);
/* Returns a glob for the add-on's libraries and headers of every major. */
const char *doctor_addon_packages(const DoctorAddonLimit *limit);
