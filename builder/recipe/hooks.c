#include "builder/recipe/hooks.h"

const GsSpecFile *gs_hooks_find_script(const GsSpecs *specs, const char *folder, GsPhase phase)
{
	g_autofree char *path = g_strdup_printf("scripts/%s/%s.sh", folder, gs_phase_names[phase]);

	return gs_specs_get(specs, path, NULL);
}

bool gs_hooks_check_exists(const GsSpecs *specs, const char *hook, GError **error)
{
	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++)
		if (gs_hooks_find_script(specs, hook, phase))
			return true;
	return gs_fail(error, GS_ERROR_SPEC, "scripts/%s holds no script of any phase", hook);
}
