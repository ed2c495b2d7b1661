#include "repo/sync/offers.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/doctor/base/version.h"
#include "builder/plan/synced.h"
#include "builder/recipe/architecture-facts.h"
#include "repo/publish/own-packages.h"
#include "repo/sync/lab-file.h"

bool gs_entry_is_toolkit(const GsLockEntry *entry)
{
	return g_str_equal(entry->product, GS_CUDA);
}

const char *gs_entry_scope(const GsLockEntry *entry)
{
	if (gs_entry_is_toolkit(entry))
		return entry->release;
	return *entry->stack ? entry->stack : GS_ANY_SCOPE;
}

static bool has_download_of(const GsBuild *build, const GsLockEntry *entry)
{
	gs_array_foreach (const GsLockedDownload, download, entry->downloads)
		if (gs_strings_contain(build->downloads, download->sha256))
			return true;
	return false;
}

/* The same release may have come from another download, and an add-on may go by another name. */
bool gs_entry_matches(const GsLockEntry *entry, const GsBuild *build)
{
	const char *version = entry->is_by_hand ? entry->wanted : entry->release;
	g_autofree char *series = gs_build_series(build);
	bool has_version =
		g_str_equal(version, GS_LATEST) || gs_version_within(build->version, version);

	if (gs_build_is_derived(build) || !gs_build_serves(build, entry->architecture))
		return false;
	if (!*entry->stack)
		return has_version &&
		       g_str_equal(build->product,
				   gs_entry_is_toolkit(entry) ? "toolkit" : entry->product);
	return series && gs_version_within(entry->stack, series) &&
	       (has_download_of(build, entry) ||
		(g_str_equal(build->product, entry->product) &&
		 (has_version || gs_version_within(version, build->version))));
}

bool gs_entry_is_among(const GsLockEntry *entry, const GPtrArray *builds)
{
	gs_array_foreach (const GsBuild, build, builds)
		if (gs_entry_matches(entry, build))
			return true;
	return !entry->is_by_hand && entry->downloads->len == 0;
}

bool gs_entry_is_removed(const GsLockEntry *entry, const GsRecords *records,
			 const GsSnapshot *snapshot)
{
	gs_array_foreach (const GsBuild, build, records->builds) {
		g_autofree char *group = gs_build_group(build);
		g_autofree char *series = gs_build_series(build);
		/* An add-on goes with its stack. */
		bool is_its_stack = *entry->stack && gs_build_is_toolkit(build) &&
				    build->architecture == entry->architecture && series &&
				    gs_version_within(entry->stack, series);

		if ((is_its_stack || gs_entry_matches(entry, build)) &&
		    gs_strings_contain(snapshot->withdrawn, group))
			return true;
	}
	return false;
}

bool gs_build_stays(const GsBuild *build, const GsSnapshot *next)
{
	g_autofree char *series = gs_build_series(build);

	gs_array_foreach (const char, id, build->downloads)
		if (!gs_strings_contain(next->downloads, id) ||
		    (series && !gs_build_is_toolkit(build) &&
		     !gs_synced_allows(next->synced, id, series)))
			return false;
	return true;
}

bool gs_component_gives(const GsComponent *component, const char *product,
			GsArchitecture architecture)
{
	GsArchitecture own;

	return component->product && g_str_equal(component->product->name, product) &&
	       (!gs_facts_architecture(component->facts, &own) || own == architecture);
}

static bool is_locked(const GsLockFile *lock, const GsBuild *build)
{
	gs_array_foreach (const GsLockEntry, entry, lock->entries)
		if (gs_entry_matches(entry, build))
			return true;
	return false;
}

static bool is_leaving(const GsLockFile *lock, const GsSnapshot *current, const GsBuild *build)
{
	return !is_locked(lock, build) && build->downloads->len > 0 &&
	       gs_synced_has(current->synced, build->downloads->pdata[0]);
}

const GsBuild *gs_entry_leaves_gap(const GsLockEntry *entry, const GsLockFile *lock,
				   const GsSnapshot *current)
{
	GsLockEntry any_release = *entry;

	if (!entry->is_absent)
		return NULL;
	any_release.is_by_hand = false;
	any_release.release = g_str_equal(entry->wanted, GS_LATEST)
				      ? entry->wanted
				      : (char *)doctor_version_prefix(
						entry->wanted, gs_entry_is_toolkit(entry) ? 2 : 1);
	gs_array_foreach (const GsLockEntry, other, lock->entries)
		if (other->architecture == entry->architecture &&
		    g_str_equal(other->product, entry->product) &&
		    g_str_equal(other->stack, entry->stack) &&
		    gs_version_within(other->release, any_release.release))
			return NULL;
	gs_array_foreach (const GsBuild, build, current->builds)
		if (gs_entry_matches(&any_release, build) && is_leaving(lock, current, build))
			return build;
	return NULL;
}

/* An older lock or, without one, a stale cache can ask for this. */
void gs_note_downgrades(const GsLockFile *lock, const GsSnapshot *current, GsProgress *progress)
{
	gs_array_foreach (const GsLockEntry, entry, lock->entries) {
		GsLockEntry any_release = *entry;

		any_release.release = entry->wanted;
		gs_array_foreach (const GsBuild, build, *entry->release ? current->builds : NULL)
			if (gs_entry_matches(&any_release, build) &&
			    is_leaving(lock, current, build) &&
			    gs_version_compare(build->version, entry->release) > 0)
				gs_progress_notice(progress,
						   "%s goes back from %s to %s, though the lab's "
						   "file allows both",
						   build->name, build->version, entry->release);
	}
}
