#include "builder/recipe/readers/readers.h"

#include "builder/recipe/fact-names.h"
#include "builder/recipe/readers/readers-private.h"
#include "builder/recipe/spelling.h"

static const GsReader readers[] = {
	{ "cuda-manifest",
	  gs_read_cuda_manifest,
	  { GS_FACT_MANIFEST_SERIES, GS_FACT_BUNDLED_DRIVER } },
	{ "driver-files", gs_read_driver_files, { NULL } },
	{ "driver-manifest", gs_read_driver_manifest, { GS_FACT_VERSION, GS_FACT_MODULES } },
	{ "library-links", gs_read_library_links, { NULL } },
	{ "module-export",
	  gs_read_module_export,
	  { GS_FACT_VERSION, GS_FACT_MODULES, GS_EXPORT_FACTS } },
	{ "patch-manifest", gs_read_patch_manifest, { NULL } },
	{ "toolkit-links", gs_read_toolkit_links, { NULL } },
};

const GsReader *gs_reader_find(const char *name, GError **error)
{
	GsSpelling spelling = { .typed = name };

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (g_str_equal(readers[i].name, name))
			return &readers[i];
		gs_spelling_consider(&spelling, readers[i].name);
	}
	gs_spelling_fail(&spelling, "reader", error);
	return NULL;
}
