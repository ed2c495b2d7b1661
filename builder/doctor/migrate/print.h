/* Prints what a migration has to say. Paths come from the host, so control characters are masked.
 */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/migrate/plan.h"

void doctor_print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints the heading with the lines indented below it, or nothing when there are no lines. */
void doctor_print_list(const char *heading, DoctorStrings lines);
/* Prints what the plan changes. */
void doctor_print_changes(const DoctorPlan *plan);
/* Prints what the plan leaves in place and why, and what it leaves to the administrator. */
void doctor_print_remainder(const DoctorPlan *plan);
/* Returns whether `result`, which is 0 or a negative errno, is 0. If not, says "cannot ACTION
 * PATH". */
DOCTOR_MUST_CHECK bool doctor_succeeded(int result, const char *action, const char *path);
