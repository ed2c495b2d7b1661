#include "builder/recipe/readers/probes.h"

#include "builder/recipe/readers/probes-private.h"
#include "builder/recipe/spelling.h"

static const struct {
	const char *name;
	GsProbe probe;
} probes[] = {
	{ "built-for-cuda", gs_probe_built_for_cuda },
	{ "supported-gpus", gs_probe_supported_gpus },
};

GsProbe gs_probe_find(const char *name, GError **error)
{
	GsSpelling spelling = { .typed = name };

	for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
		if (g_str_equal(probes[i].name, name))
			return probes[i].probe;
		gs_spelling_consider(&spelling, probes[i].name);
	}
	gs_spelling_fail(&spelling, "probe", error);
	return NULL;
}
