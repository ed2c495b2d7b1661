#include "builder/doctor/compat/tsv.h"

#include <string.h>

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r';
}

static char *trim_in_place(char *text)
{
	char *end = text + strlen(text);

	while (end > text && is_blank(end[-1]))
		*--end = '\0';
	while (is_blank(*text))
		text++;
	return text;
}

/* Every run parses thousands of cells, so they stay in their line and are not copied. */
static DoctorStrings split_in_place(char *line)
{
	DoctorStrings cells = { 0 };

	for (char *rest = trim_in_place(line), *cell; (cell = strsep(&rest, "\t"));)
		if (*cell)
			doctor_push(&cells, trim_in_place(cell));
	return cells;
}

DoctorTable doctor_table_parse(const char *text)
{
	DoctorTable table = { 0 };
	DoctorStrings columns = { 0 };

	doctor_foreach (line, doctor_lines(text)) {
		if (**line == '#')
			continue;

		DoctorStrings cells = split_in_place((char *)*line);

		if (!columns.count)
			columns = cells;
		else if (cells.count)
			doctor_push(&table, (DoctorRow){ columns, cells });
	}
	return table;
}

/* Names are short and mostly differ at once, so this is much faster than a call of strcmp(). */
static bool same_name(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return *a == *b;
}

const char *doctor_cell(const DoctorRow *row, const char *column)
{
	for (size_t i = 0; row && i < row->columns.count && i < row->cells.count; i++) {
		if (*row->columns.items[i] != *column || !same_name(row->columns.items[i], column))
			continue;

		const char *cell = row->cells.items[i];

		return (*cell == '?' || *cell == '-') && !cell[1] ? NULL : cell;
	}
	return NULL;
}

static bool comma_list_has(const char *list, const char *item)
{
	while (list && *(list += strspn(list, ","))) {
		size_t length = strcspn(list, ",");

		if (doctor_after(list, item) == list + length)
			return true;
		list += length;
	}
	return false;
}

bool doctor_confirmed(const DoctorRow *row, const char *column)
{
	return doctor_cell(row, column) && !comma_list_has(doctor_cell(row, "unconfirmed"), column);
}
