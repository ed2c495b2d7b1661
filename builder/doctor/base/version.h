/* Compares and extracts the dotted versions of drivers, toolkits, kernels, compilers and cards. */
#pragma once

#include "builder/doctor/base/text.h"

/* Whether `text` has only digits and single dots, such as 8.0 or 535.261.03. */
bool doctor_version_valid(const char *text);
/* Compares field by field as numbers, whatever stands between them. A missing field is 0. */
int doctor_version_compare(const char *a, const char *b);
/* Compares only as many fields as `limit` has: 5.4.1 is equal to the limit 5, and above 5.3. */
int doctor_version_compare_to_limit(const char *version, const char *limit);
/* Returns false when `minimum` is NULL, which is how an unknown limit arrives. */
bool doctor_version_at_least(const char *version, const char *minimum);
/* Returns the first number: a driver's branch, or the generation of a compute capability. */
unsigned long doctor_version_major(const char *version);
/* Returns the leading numbers: (535.261.03, 1) is the branch, (8.0.27, 2) the series. */
const char *doctor_version_prefix(const char *version, int fields);
/* Returns the part of gcc's version that names its packages: 4.9 for 4.9.2, and 5 for 5.4.0. */
const char *doctor_gcc_series(const char *version);
/* Returns the first number with a dot that starts a word of `text`, or NULL. */
const char *doctor_version_find(const char *text);
/* Sorts the oldest first. */
void doctor_version_sort(DoctorStrings *versions);
