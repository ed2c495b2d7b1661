#include "builder/base/tsv.h"

#include "builder/base/array.h"

struct GsTsv {
	/* GStrv each, the header first. */
	GPtrArray *lines;
};

GsTsv *gs_tsv_load(const GsSpecs *specs, const char *path, GError **error)
{
	const GsSpecFile *file = gs_specs_get(specs, path, error);

	if (!file)
		return NULL;

	g_autoptr(GsTsv) table = g_new(GsTsv, 1);
	g_auto(GStrv) lines = g_strsplit(file->text, "\n", -1);

	table->lines = gs_array_new(g_strfreev);
	for (char **line = lines; *line; line++) {
		if (!*g_strchomp(*line) || **line == '#')
			continue;

		GStrv cells = g_strsplit(*line, "\t", -1);

		for (char **cell = cells; *cell; cell++)
			g_strstrip(*cell);
		g_ptr_array_add(table->lines, cells);
	}
	if (table->lines->len == 0 || g_strv_length(table->lines->pdata[0]) < 2) {
		gs_fail(error, GS_ERROR_SPEC, "%s: expected a header row of tab-separated names",
			file->origin);
		return NULL;
	}
	return g_steal_pointer(&table);
}

void gs_tsv_free(GsTsv *table)
{
	if (table)
		g_ptr_array_unref(table->lines);
	g_free(table);
}

size_t gs_tsv_rows(const GsTsv *table)
{
	return table->lines->len - 1;
}

const char *gs_tsv_cell(const GsTsv *table, size_t row, const char *column)
{
	char **header = table->lines->pdata[0];
	char **cells = table->lines->pdata[row + 1];

	for (unsigned i = 0; header[i]; i++)
		if (g_str_equal(header[i], column))
			return i < g_strv_length(cells) ? cells[i] : "";
	return NULL;
}
