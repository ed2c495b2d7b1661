#include "repo/sync/forecast.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "repo/publish/add-downloads.h"
#include "repo/publish/own-packages.h"
#include "repo/sync/companions.h"
#include "repo/sync/driver-notices.h"
#include "repo/sync/offers.h"

/* Tells whether the channel will have a toolkit of this series, without which its add-ons leave. */
static bool will_have_series(const GsSync *sync, const GsSnapshot *current, const GsSnapshot *next,
			     const char *series, GsArchitecture architecture)
{
	bool found = false;

	gs_array_foreach (const GsBuild, build, current->builds)
		found |= gs_build_is_toolkit(build) && build->architecture == architecture &&
			 gs_version_within(build->version, series) && gs_build_stays(build, next);
	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries)
		found |= gs_entry_is_toolkit(entry) && entry->architecture == architecture &&
			 gs_version_within(entry->release, series);
	gs_array_foreach (const GsDownload, download, sync->downloads)
		gs_array_foreach (const GsComponent, component, download->components)
			found |= gs_component_gives(component, "toolkit", architecture) &&
				 gs_version_within(gs_component_fact(component, GS_FACT_VERSION),
						   series);
	return found;
}

/* A download whose digest is not known yet is new to the lock, and so brings back what it gave. */
static bool stays_removed(const GsSync *sync, const GsLockEntry *entry, const GsSnapshot *next)
{
	gs_array_foreach (const GsLockedDownload, download, entry->downloads)
		if (!*download->sha256)
			return false;
	return gs_entry_is_removed(entry, gs_repository_records(sync->repository), next);
}

static void forecast_files(const GsSync *sync, const GsSnapshot *current, GPtrArray *coming)
{
	for (size_t i = 0; i < sync->file_count; i++) {
		const GsDownload *download = sync->downloads->pdata[i];

		if (!download->skipped &&
		    !(current && gs_strings_contain(current->downloads, download->id)))
			g_ptr_array_add(
				coming,
				g_strconcat(gs_path_name(download->path),
					    gs_id_is_as_is(download->id)
						    ? ", as it is"
						    : ", unless it must wait for another download",
					    NULL));
	}
}

static void forecast_companions(const GsSync *sync, const GsSnapshot *current, GPtrArray *coming)
{
	gs_array_foreach (const GsLockedDownload, download, sync->lock->downloads)
		if (gs_is_companion(download) &&
		    !(current && gs_strings_contain(current->downloads, download->sha256)))
			g_ptr_array_add(coming, g_strdup(download->name));
}

GS_MUST_CHECK static bool forecast_drivers(const GsSync *sync, const GPtrArray *staying,
					   GsArchitecture architecture, GError **error)
{
	g_autoptr(GPtrArray) drivers = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, staying)
		if (g_str_equal(build->product, GS_DRIVER) && build->architecture == architecture)
			gs_strings_add(drivers, build->version);
	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries)
		if (g_str_equal(entry->product, GS_DRIVER) && entry->architecture == architecture &&
		    !entry->is_absent)
			gs_strings_add(drivers, entry->release);
	gs_array_foreach (const GsDownload, download, sync->downloads)
		gs_array_foreach (const GsComponent, component, download->components)
			if (gs_component_gives(component, GS_DRIVER, architecture))
				gs_strings_add(drivers,
					       gs_component_fact(component, GS_FACT_VERSION));
	return gs_note_stacks_without_driver(sync, architecture, drivers, error);
}

bool gs_sync_forecast(GsSync *sync, GPtrArray *coming, GPtrArray *going, GError **error)
{
	g_autoptr(GPtrArray) ids = gs_array_new(g_free);
	g_autoptr(GPtrArray) synced = gs_array_new(g_free);
	g_autoptr(GPtrArray) staying = g_ptr_array_new();
	const GsAddition addition = { .channel = sync->channel, .ids = ids, .synced = synced };
	GsSnapshot *current;

	gs_sync_list_wanted(sync, ids, synced);

	g_autoptr(GsSnapshot) next = gs_addition_next_snapshot(sync->repository, &addition, error);

	if (!next || !gs_sync_find_current(sync, &current, error))
		return false;
	gs_array_foreach (GsBuild, build, current ? current->builds : NULL) {
		g_autofree char *series =
			gs_build_is_toolkit(build) ? NULL : gs_build_series(build);

		if (gs_build_is_derived(build))
			continue;
		if (!gs_build_stays(build, next) ||
		    (series &&
		     !will_have_series(sync, current, next, series, build->architecture))) {
			g_ptr_array_add(going, g_strjoin(" ", build->name, build->version, NULL));
			continue;
		}
		g_ptr_array_add(staying, build);
	}
	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries)
		if (!entry->is_by_hand && !entry->is_waiting &&
		    !gs_entry_is_among(entry, staying) && !stays_removed(sync, entry, next))
			g_ptr_array_add(coming, gs_lock_entry_describe(entry, entry->release));
	forecast_companions(sync, current, coming);
	forecast_files(sync, current, coming);
	gs_architecture_foreach (each)
		if (!forecast_drivers(sync, staying, each, error))
			return false;
	return true;
}
