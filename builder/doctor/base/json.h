/*
 * Writes indented JSON as it goes. Start with `DoctorJson json = { .out = stdout };`. `key` is NULL
 * at the top level and inside an array.
 */
#pragma once

#include <stdio.h>

#include "builder/doctor/base/text.h"

typedef struct {
	FILE *out;
	int depth;
	bool needs_comma;
} DoctorJson;

void doctor_json_begin_object(DoctorJson *json, const char *key);
void doctor_json_end_object(DoctorJson *json);
void doctor_json_begin_array(DoctorJson *json, const char *key);
void doctor_json_end_array(DoctorJson *json);

/* NULL is written as null. Any bytes give valid JSON: see doctor_printable(). */
void doctor_json_string(DoctorJson *json, const char *key, const char *value);
void doctor_json_strings(DoctorJson *json, const char *key, DoctorStrings values);
/* Writes an array of strings on one line. */
void doctor_json_words(DoctorJson *json, const char *key, DoctorStrings values);
void doctor_json_integer(DoctorJson *json, const char *key, long long value);
/* Infinity and NaN are written as null. */
void doctor_json_number(DoctorJson *json, const char *key, double value);
void doctor_json_bool(DoctorJson *json, const char *key, bool value);
