/* Parses tab-separated tables whose first row names the columns. */
#pragma once

#include "builder/doctor/base/text.h"

typedef struct {
	DoctorStrings columns, cells;
} DoctorRow;

typedef DOCTOR_ARRAY(DoctorRow) DoctorTable;

/* Skips blank lines and lines that start with '#'. A NULL `text` gives a table without rows. */
DoctorTable doctor_table_parse(const char *text);

/* Returns NULL when `row` is NULL, when it lacks the column, and when the cell is "?" or "-". */
const char *doctor_cell(const DoctorRow *row, const char *column);
/* Whether the cell is known and was checked against a source. Only such a cell may refuse. */
bool doctor_confirmed(const DoctorRow *row, const char *column);
