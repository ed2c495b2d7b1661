#include "repo/core/compat-tables.h"

GS_MUST_CHECK static bool load_table(const GsSpecs *specs, const char *name, DoctorTables *tables,
				     GError **error)
{
	g_autofree char *path = g_strconcat("compat/", name, NULL);
	const GsSpecFile *file = gs_specs_get(specs, path, error);

	if (!file)
		return false;

	/* Clients get the file's bytes, so those are parsed here, and not its decoded text. */
	size_t length;
	const char *bytes = g_bytes_get_data(file->content, &length);
	g_autofree char *text = g_strndup(bytes, length);
	const char *problem = doctor_tables_set_strictly(tables, name, text);

	if (problem)
		return gs_fail(error, GS_ERROR_SPEC, "%s: %s", file->origin, problem);
	return true;
}

bool gs_compat_tables_load(const GsSpecs *specs, DoctorTables *tables, GError **error)
{
	doctor_foreach (name, doctor_table_names())
		if (!load_table(specs, *name, tables, error))
			return false;
	return true;
}
