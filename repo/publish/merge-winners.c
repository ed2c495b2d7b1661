/* Decides which channel's state of each group a merge takes, and finds the conflicts. */
#include "builder/base/array.h"
#include "repo/publish/merge-private.h"
#include "repo/publish/own-packages.h"

/* Returns the build's CUDA series, or NULL. An add-on needs a toolkit of its own architecture. */
static char *qualified_series(const GsBuild *build)
{
	g_autofree char *series = gs_build_series(build);

	return series ? gs_qualified_name(series, build->architecture) : NULL;
}

static GsMergeEntry *entry_for(GsMerge *merge, const GsBuild *build)
{
	g_autofree char *group = gs_build_group(build);
	GsMergeEntry *entry = g_hash_table_lookup(merge->by_group, group);

	if (entry)
		return entry;
	entry = g_new(GsMergeEntry, 1);
	*entry = (GsMergeEntry){ .group = g_steal_pointer(&group),
				 .series = qualified_series(build),
				 .is_toolkit = gs_build_is_toolkit(build) };
	g_ptr_array_add(merge->entries, entry);
	g_hash_table_insert(merge->by_group, entry->group, entry);
	return entry;
}

/* A download that joins several toolkits does not wait while it has one of them. */
static bool is_in_use(const GsSnapshot *snapshot, const GsBuild *addon)
{
	gs_array_foreach (const GsBuild, build, snapshot->builds)
		if (g_str_equal(build->product, addon->product) &&
		    gs_strings_share_any(build->downloads, addon->downloads))
			return true;
	return false;
}

/* No snapshot lists an add-on while it waits, but the records know it if it was ever built. */
static void add_waiting(GsMerge *merge, int side, const GPtrArray *toolkit_series)
{
	const GsSnapshot *snapshot = merge->sides[side];

	gs_array_foreach (const GsBuild, build, gs_repository_records(merge->repository)->builds) {
		g_autofree char *series = qualified_series(build);

		if (!series || gs_strings_contain(toolkit_series, series) ||
		    gs_build_is_derived(build) || gs_build_is_toolkit(build) ||
		    !gs_strings_contain_all(snapshot->downloads, build->downloads) ||
		    is_in_use(snapshot, build))
			continue;

		GsMergeEntry *entry = entry_for(merge, build);

		if (!entry->held[side] && !gs_strings_contain(snapshot->withdrawn, entry->group)) {
			entry->held[side] = build;
			entry->waits[side] = true;
		}
	}
}

static void add_side(GsMerge *merge, int side)
{
	g_autoptr(GPtrArray) toolkit_series = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, merge->sides[side]->builds) {
		if (gs_build_is_derived(build))
			continue;

		GsMergeEntry *entry = entry_for(merge, build);

		entry->held[side] = build;
		if (entry->is_toolkit && entry->series)
			gs_strings_add(toolkit_series, entry->series);
	}
	add_waiting(merge, side, toolkit_series);
}

/* Taking a group away is a change even if the channel had also added it since the base. */
static bool has_changed(const GsMerge *merge, const GsMergeEntry *entry, GsChannel channel)
{
	const GsSnapshot *snapshot = merge->sides[channel], *base = merge->sides[GS_MERGE_BASE];
	const GsDroppedBuild *dropped = g_hash_table_lookup(snapshot->dropped, entry->group);

	if (!gs_builds_have_same_source(entry->held[GS_MERGE_BASE], entry->held[channel]))
		return true;
	if (entry->held[channel])
		return false;
	/* A rollback of testing only undoes a trial, but one of stable rejects what it takes. */
	if (channel == GS_STABLE && dropped && dropped->snapshot > base->number)
		return true;
	return gs_strings_contain(snapshot->withdrawn, entry->group) &&
	       !gs_strings_contain(base->withdrawn, entry->group);
}

static const char *change_text(const GsMergeEntry *entry, GsChannel channel)
{
	if (!entry->held[channel])
		return "took it away";
	return entry->held[GS_MERGE_BASE] ? "replaced it" : "added it";
}

/* Returns the names of the downloads of the channel's build. One without a listing has its id. */
static char *download_names(const GsMerge *merge, const GsMergeEntry *entry, GsChannel channel)
{
	g_autoptr(GPtrArray) names = gs_array_new(g_free);

	gs_array_foreach (const char, id, entry->held[channel]->downloads) {
		g_autoptr(GsListing) listing = gs_store_load_listing_head(
			gs_repository_store(merge->repository), id, NULL);

		gs_strings_add(names, listing ? gs_listing_name(listing) : id);
	}
	return gs_strings_join(names, " and ");
}

static char *describe_conflict(const GsMerge *merge, const GsMergeEntry *entry)
{
	g_autofree char *changes =
		g_strdup_printf("%s: stable %s, and testing %s", entry->group,
				change_text(entry, GS_STABLE), change_text(entry, GS_TESTING));

	if (!entry->held[GS_STABLE] || !entry->held[GS_TESTING])
		return g_steal_pointer(&changes);

	g_autofree char *stable = download_names(merge, entry, GS_STABLE);
	g_autofree char *testing = download_names(merge, entry, GS_TESTING);

	return g_strdup_printf("%s from another download (stable has %s, and testing %s)", changes,
			       stable, testing);
}

static void choose_winner(GsMerge *merge, GsMergeEntry *entry)
{
	entry->winner = GS_TESTING;
	if (channels_agree(entry) || !has_changed(merge, entry, GS_STABLE))
		return;
	entry->winner = GS_STABLE;
	if (!has_changed(merge, entry, GS_TESTING))
		return;
	entry->winner = gs_repository_options(merge->repository)->preferred;
	g_ptr_array_add(merge->conflicts, describe_conflict(merge, entry));
}

/* Returns the side's other version of the build, which differs from it by a patch, or NULL. */
static const GsMergeEntry *find_other_version(const GsMerge *merge, const GsBuild *build, int side)
{
	gs_array_foreach (const GsMergeEntry, entry, merge->entries)
		if (entry->held[side] && g_str_equal(entry->held[side]->name, build->name) &&
		    gs_strings_share_any(entry->held[side]->downloads, build->downloads))
			return entry;
	return NULL;
}

/* A patch changes the version, and so looks like an addition beside the other's removal. */
static void check_patch(GsMerge *merge, GsMergeEntry *entry)
{
	GsChannel winner = entry->winner, loser = other_than(winner);
	const GsBuild *build = entry->held[winner];

	if (!build || entry->held[GS_MERGE_BASE] || entry->held[loser] ||
	    has_changed(merge, entry, loser))
		return;

	const GsMergeEntry *before = find_other_version(merge, build, GS_MERGE_BASE);

	if (!before || before->held[winner] || find_other_version(merge, build, loser))
		return;
	entry->winner = gs_repository_options(merge->repository)->preferred;
	g_ptr_array_add(merge->conflicts,
			g_strdup_printf("%s: %s has it in place of %s, which %s took away",
					entry->group, gs_channel_names[winner], before->group,
					gs_channel_names[loser]));
}

static bool is_toolkit_for(const GsMergeEntry *toolkit, const GsMergeEntry *addon)
{
	return toolkit->is_toolkit && g_strcmp0(toolkit->series, addon->series) == 0;
}

/* An add-on must not vanish because the other channel took away a toolkit, unaware of it. */
static bool loses_toolkit(const GsMerge *merge, const GsMergeEntry *addon)
{
	GsChannel loser = other_than(addon->winner);
	bool had_toolkit = false;

	if (!addon->series || addon->is_toolkit || !offers(addon, addon->winner) ||
	    (channels_agree(addon) && !offers(addon, loser)))
		return false;
	gs_array_foreach (const GsMergeEntry, entry, merge->entries) {
		if (!is_toolkit_for(entry, addon))
			continue;
		if (entry->held[entry->winner])
			return false;
		had_toolkit = true;
	}
	return had_toolkit;
}

/* Settling one add-on settles its toolkit, so all are found first. */
static void check_addons(GsMerge *merge)
{
	g_autoptr(GPtrArray) addons = g_ptr_array_new();

	gs_array_foreach (GsMergeEntry, entry, merge->entries)
		if (loses_toolkit(merge, entry))
			g_ptr_array_add(addons, entry);
	gs_array_foreach (const GsMergeEntry, addon, addons) {
		g_ptr_array_add(
			merge->conflicts,
			g_strdup_printf("%s: %s offers it, and %s took away its toolkit, CUDA %s",
					addon->group, gs_channel_names[addon->winner],
					gs_channel_names[other_than(addon->winner)],
					addon->series));
		gs_array_foreach (GsMergeEntry, entry, merge->entries)
			if (entry == addon || is_toolkit_for(entry, addon))
				entry->winner = gs_repository_options(merge->repository)->preferred;
	}
}

GS_MUST_CHECK static bool report_conflicts(const GsMerge *merge, GError **error)
{
	const GsRepositoryOptions *options = gs_repository_options(merge->repository);
	g_autofree char *list = gs_strings_join(merge->conflicts, "\n");

	if (merge->conflicts->len > 0 && !options->has_preferred)
		return gs_fail(error, GS_ERROR_FAILED,
			       "stable and testing conflict, so nothing was published:\n%s\n"
			       "To settle this as stable has it:\n  %s\n"
			       "To settle it as testing has it:\n  %s",
			       list, options->command_preferring[GS_STABLE],
			       options->command_preferring[GS_TESTING]);
	gs_array_foreach (const char, conflict, merge->conflicts)
		gs_progress_notice(options->progress, "%s; settled as %s has it", conflict,
				   gs_channel_names[options->preferred]);
	return true;
}

bool gs_merge_choose_winners(GsMerge *merge, GError **error)
{
	for (int side = 0; side < GS_MERGE_SIDES; side++)
		add_side(merge, side);
	gs_array_foreach (GsMergeEntry, entry, merge->entries)
		choose_winner(merge, entry);
	gs_array_foreach (GsMergeEntry, entry, merge->entries)
		check_patch(merge, entry);
	check_addons(merge);
	return report_conflicts(merge, error);
}
