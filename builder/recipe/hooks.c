#include "builder/recipe/hooks.h"

#include "builder/base/array.h"
#include "builder/recipe/spelling.h"

const GsSpecFile *gs_hooks_find_script(const GsSpecs *specs, const char *folder, GsPhase phase)
{
	g_autofree char *path = g_strdup_printf("scripts/%s/%s.sh", folder, gs_phase_names[phase]);

	return gs_specs_get(specs, path, NULL);
}

/*
 * A hook's folder may also hold backups, and scripts that others include. So a name is refused only
 * if it is close to that of a phase which has no script.
 */
GS_MUST_CHECK static bool check_script_names(const GsSpecs *specs, const char *hook, GError **error)
{
	g_autofree char *folder = g_strdup_printf("scripts/%s/", hook);

	gs_array_foreach (const GsSpecFile, file, gs_specs_all(specs)) {
		if (!file->from_lab || !g_str_has_prefix(file->path, folder) ||
		    !g_str_has_suffix(file->path, ".sh"))
			continue;

		const char *name = file->path + strlen(folder);
		g_autofree char *stem = g_strndup(name, strlen(name) - strlen(".sh"));
		GsSpelling spelling = { .typed = stem };

		for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++)
			gs_spelling_consider(&spelling, gs_phase_names[phase]);
		if (!spelling.nearest)
			continue;

		g_autofree char *meant = g_strconcat(folder, spelling.nearest, ".sh", NULL);

		if (!gs_specs_get(specs, meant, NULL)) {
			gs_spelling_fail(&spelling, "phase", error);
			return gs_fail_in(error, "%s", file->origin);
		}
	}
	return true;
}

bool gs_hooks_check_exists(const GsSpecs *specs, const char *hook, GError **error)
{
	if (!check_script_names(specs, hook, error))
		return false;
	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++)
		if (gs_hooks_find_script(specs, hook, phase))
			return true;
	return gs_fail(error, GS_ERROR_SPEC, "scripts/%s holds no script of any phase", hook);
}
