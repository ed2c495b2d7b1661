#include "repo/sync/driver-notices.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/doctor/base/version.h"
#include "repo/core/compat-tables.h"
#include "repo/sync/companions.h"
#include "repo/sync/offers.h"

/* A release that the tables lack needs at least what the last known one of its major does. */
static const char *nearest_known(const DoctorTables *tables, const char *cuda)
{
	const char *nearest = doctor_cell(doctor_cuda_row_or_earlier(tables, cuda), "version");

	return nearest && doctor_version_major(nearest) == doctor_version_major(cuda) ? nearest
										      : NULL;
}

static bool has_driver_for(const DoctorTables *tables, const GPtrArray *drivers, const char *cuda)
{
	gs_array_foreach (const char, driver, drivers)
		if (!doctor_compat_objects(doctor_compat_driver_for_cuda(tables, driver, cuda)))
			return true;
	return false;
}

static void note_lack_of_open_modules(const DoctorTables *tables, const GPtrArray *drivers,
				      GsProgress *progress)
{
	gs_array_foreach (const char, version, drivers) {
		const DoctorDriver driver = { .version = version, .module = DOCTOR_OPEN };

		if (!doctor_compat_objects(doctor_compat_module_for_driver(tables, driver)))
			return;
	}
	if (drivers->len > 0)
		gs_progress_notice(progress,
				   "no driver that is named or published for %s has the open "
				   "modules, which Grace nodes need",
				   gs_architectures[GS_AARCH64].name);
}

bool gs_note_stacks_without_driver(const GsSync *sync, GsArchitecture architecture,
				   const GPtrArray *drivers, GError **error)
{
	const GsSpecs *specs = gs_repository_specs(sync->repository, error);
	GsProgress *progress = gs_repository_progress(sync->repository);
	DoctorTables tables;

	if (!specs || !gs_compat_tables_load(specs, &tables, error))
		return false;
	if (architecture == GS_AARCH64)
		note_lack_of_open_modules(&tables, drivers, progress);
	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries) {
		if (!gs_entry_is_toolkit(entry) || entry->architecture != architecture ||
		    entry->is_absent || entry->is_waiting)
			continue;

		const char *cuda = *entry->release ? entry->release : entry->wanted;
		const char *known = nearest_known(&tables, cuda);
		g_autofree char *series = gs_version_series(cuda);

		if (!known)
			gs_progress_notice(progress,
					   "the tables do not say which drivers run CUDA %s%s",
					   cuda, entry->where);
		if (!known || has_driver_for(&tables, drivers, known))
			continue;

		const char *lowest = doctor_compat_describe_cuda(&tables, known).min_driver;

		gs_progress_notice(
			progress,
			"no driver that is named or published runs CUDA %s%s%s%s%s. Hosts "
			"with another driver can still install gpu-stack-%s-toolkit",
			cuda, entry->where, lowest ? ", which needs " : "", lowest ? lowest : "",
			lowest ? " or later" : "", series);
	}
	return true;
}

/* A driver's companions are fetched only for a line of `drivers`. */
void gs_note_drivers_without_fabric_manager(const GsSync *sync, const GsSnapshot *snapshot,
					    GsArchitecture architecture, const GPtrArray *drivers)
{
	const GsSources *sources = gs_sources_for(sync->sources, architecture);
	bool is_mixed = gs_architecture_set_count(gs_snapshot_architectures(snapshot)) > 1;
	g_autoptr(GPtrArray) served = gs_array_new(g_free);

	if (gs_companions_preference(sync->lab, sources) != GS_NVSWITCH_YES ||
	    !gs_companions_want_fabric_manager(sources))
		return;
	gs_array_foreach (const GsBuild, build, snapshot->builds)
		if (g_str_equal(build->product, "fabricmanager") &&
		    build->architecture == architecture)
			gs_strings_add(served, build->version);
	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries)
		if (g_str_equal(entry->product, GS_DRIVER) && entry->architecture == architecture)
			gs_strings_add(served, entry->release);
	gs_array_foreach (const char, driver, drivers)
		if (!gs_strings_contain(served, driver))
			gs_progress_notice(
				gs_repository_progress(sync->repository),
				"driver %s has no fabric manager%s%s, so hosts with an NVSwitch "
				"cannot use it. 'nvswitch: yes' fetches one only for `drivers`: "
				"name %s there, or put NVIDIA's archives for it under `files`",
				driver, is_mixed ? " on " : "",
				is_mixed ? gs_architectures[architecture].name : "", driver);
}
