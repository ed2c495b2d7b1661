/* A report's three forms. `request` is NULL for a health check. */
#pragma once

#include "builder/doctor/rules/checks.h"

/* Raised only when a field changes its meaning or goes away. */
#define DOCTOR_REPORT_FORMAT 1

void doctor_print_text(FILE *out, const DoctorReport *report, const DoctorRequest *request);
void doctor_print_json(FILE *out, const DoctorReport *report, const DoctorRequest *request);
void doctor_print_prometheus(FILE *out, const DoctorReport *report);

const char *doctor_origin_name(DoctorOrigin origin);
const char *doctor_place_name(DoctorPlace place);
