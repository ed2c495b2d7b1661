#include "builder/base/tsv.h"

#include "builder/base/array.h"

typedef struct {
	/* The line's number in the file, counted from 1. */
	unsigned number;
	GStrv cells;
} Line;

struct GsTsv {
	char *origin;
	/* This holds a Line for the header, then one for each row. */
	GPtrArray *lines;
};

static Line *line_new(unsigned number, const char *text)
{
	Line *line = g_new(Line, 1);

	*line = (Line){ number, g_strsplit(text, "\t", -1) };
	for (char **cell = line->cells; *cell; cell++)
		g_strstrip(*cell);
	return line;
}

static void line_free(Line *line)
{
	g_strfreev(line->cells);
	g_free(line);
}

GsTsv *gs_tsv_load(const GsSpecs *specs, const char *path, GError **error)
{
	const GsSpecFile *file = gs_specs_get(specs, path, error);

	if (!file)
		return NULL;

	g_autoptr(GsTsv) tsv = g_new(GsTsv, 1);
	g_auto(GStrv) texts = g_strsplit(file->text, "\n", -1);

	*tsv = (GsTsv){ g_strdup(file->origin), gs_array_new(line_free) };
	for (unsigned i = 0; texts[i]; i++)
		if (*g_strchomp(texts[i]) && *texts[i] != '#')
			g_ptr_array_add(tsv->lines, line_new(i + 1, texts[i]));

	const Line *header = gs_array_at(tsv->lines, 0);

	if (!header || g_strv_length(header->cells) < 2) {
		gs_fail(error, GS_ERROR_SPEC, "%s:%u: expected a header row of tab-separated names",
			file->origin, header ? header->number : 1);
		return NULL;
	}
	return g_steal_pointer(&tsv);
}

void gs_tsv_free(GsTsv *tsv)
{
	if (!tsv)
		return;
	g_ptr_array_unref(tsv->lines);
	g_free(tsv->origin);
	g_free(tsv);
}

size_t gs_tsv_rows(const GsTsv *tsv)
{
	return tsv->lines->len - 1;
}

const char *gs_tsv_cell(const GsTsv *tsv, size_t row, const char *column)
{
	const Line *header = tsv->lines->pdata[0];
	const Line *line = tsv->lines->pdata[row + 1];

	for (unsigned i = 0; header->cells[i]; i++)
		if (g_str_equal(header->cells[i], column))
			return i < g_strv_length(line->cells) ? line->cells[i] : "";
	return NULL;
}

bool gs_tsv_require_column(const GsTsv *tsv, const char *column, GError **error)
{
	const Line *header = tsv->lines->pdata[0];

	if (g_strv_contains((const char *const *)header->cells, column))
		return true;
	return gs_fail(error, GS_ERROR_SPEC, "%s:%u: the header row has no column '%s'",
		       tsv->origin, header->number, column);
}

bool gs_tsv_fail_in_row(const GsTsv *tsv, size_t row, GError **error)
{
	const Line *line = tsv->lines->pdata[row + 1];

	return gs_fail_in(error, "%s:%u", tsv->origin, line->number);
}
