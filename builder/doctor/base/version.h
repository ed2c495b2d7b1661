/* Dotted versions: drivers, toolkits, kernels, compilers, compute capabilities. */
#pragma once

#include "builder/doctor/base/text.h"

/* Digits and single dots only, such as 8.0 or 535.261.03. */
bool doctor_version_valid(const char *text);
/* Field by field as numbers, whatever stands between them; a missing field is 0. */
int doctor_version_compare(const char *a, const char *b);
/* Compares only as many fields as `limit` has: 5.4.1 is equal to the limit 5, and above 5.3. */
int doctor_version_compare_to_limit(const char *version, const char *limit);
/* Returns false when `minimum` is NULL, which is how an unknown limit arrives. */
bool doctor_version_at_least(const char *version, const char *minimum);
/* Returns the first number: a driver's branch, or the generation of a compute capability. */
unsigned long doctor_version_major(const char *version);
/* The leading `fields` numbers: (535.261.03, 1) is the branch, (8.0.27, 2) the series. */
const char *doctor_version_prefix(const char *version, int fields);
/* The first number with a dot that starts a word of `text`, or NULL. */
const char *doctor_version_find(const char *text);
/* Oldest first. */
void doctor_version_sort(DoctorStrings *versions);
