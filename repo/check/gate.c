#include "repo/check/gate.h"

#include "builder/base/array.h"
#include "repo/check/installable.h"
#include "repo/core/names.h"
#include "repo/core/public-reader.h"

GS_MUST_CHECK static bool check_installable(GsRepository *repository, unsigned snapshot,
					    GError **error)
{
	const GsSpecs *specs = gs_repository_specs(repository, error);

	if (!specs)
		return false;

	g_autoptr(GPtrArray) packages = gs_public_packages(repository, snapshot, error);

	if (!packages)
		return false;

	g_autofree char *apt = gs_public_index(repository, snapshot, GS_DEB, error);

	if (!apt)
		return false;

	g_autofree char *yum = gs_public_index(repository, snapshot, GS_RPM, error);

	if (!yum)
		return false;

	g_autoptr(GPtrArray) targets = gs_array_new(g_free);

	gs_array_foreach (const GsListedPackage, package, packages)
		if (gs_name_is_entry_point(package->name))
			gs_strings_add(targets, package->name);
	return gs_installable_check(specs, (const char *[]){ apt, yum }, targets,
				    gs_repository_progress(repository), error);
}

void gs_gate_verify(GsRepository *repository, unsigned snapshot, const char *label,
		    GPtrArray *problems)
{
	g_autoptr(GError) error = NULL;

	if (!check_installable(repository, snapshot, &error))
		g_ptr_array_add(problems, g_strdup_printf("%s: %s", label, error->message));
}
