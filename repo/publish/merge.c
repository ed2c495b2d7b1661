#include "repo/publish/merge.h"

#include "builder/base/array.h"
#include "builder/plan/synced.h"
#include "repo/publish/merge-base.h"
#include "repo/publish/merge-private.h"
#include "repo/publish/own-packages.h"

static void entry_free(GsMergeEntry *entry)
{
	g_free(entry->group);
	g_free(entry->series);
	g_free(entry);
}

/* `merged` starts as testing's list, and takes in what stable added and took away. */
static void merge_list(GPtrArray *merged, const GPtrArray *stable, const GPtrArray *base)
{
	gs_array_foreach (const char, item, base)
		if (!gs_strings_contain(stable, item))
			gs_strings_remove(merged, item);
	gs_array_foreach (const char, item, stable)
		if (!gs_strings_contain(base, item))
			gs_strings_add(merged, item);
}

/*
 * Returns the downloads that the winners are made from, and puts back those that `next` lacks. What
 * else such a download supplies stays withdrawn if it was.
 */
static GPtrArray *keep_winners(const GsMerge *merge, GsSnapshot *next)
{
	GPtrArray *needed = g_ptr_array_new();

	gs_array_foreach (const GsMergeEntry, entry, merge->entries) {
		const GsSnapshot *winner = merge->sides[entry->winner];
		const GsBuild *build = entry->held[entry->winner];
		g_autoptr(GPtrArray) returning = g_ptr_array_new();

		gs_array_foreach (char, id, build ? build->downloads : NULL) {
			if (!gs_strings_contain(winner->downloads, id))
				continue;
			g_ptr_array_add(needed, id);
			if (!gs_strings_contain(next->downloads, id))
				g_ptr_array_add(returning, id);
		}
		gs_strings_add_all(next->downloads, returning);
		gs_array_foreach (const char, id, returning)
			gs_synced_copy(next->synced, winner->synced, id);

		g_autoptr(GPtrArray) withdrawn = gs_snapshot_withdrawn_from(
			winner, gs_repository_records(merge->repository), returning);

		gs_strings_add_all(next->withdrawn, withdrawn);
	}
	return needed;
}

static void drop_loser(const GsMerge *merge, const GsMergeEntry *entry, const GPtrArray *needed,
		       GsSnapshot *next)
{
	const GsSnapshot *winner = merge->sides[entry->winner];
	const GsBuild *lost = channels_agree(entry) ? NULL : entry->held[other_than(entry->winner)];
	bool is_still_supplied = false;

	gs_array_foreach (const char, id, lost ? lost->downloads : NULL) {
		if (gs_strings_contain(winner->downloads, id))
			continue;
		if (gs_strings_contain(needed, id))
			is_still_supplied = true;
		else
			gs_strings_remove(next->downloads, id);
	}
	if (entry->held[entry->winner])
		gs_strings_remove(next->withdrawn, entry->group);
	else if (lost && (is_still_supplied || gs_strings_contain(winner->withdrawn, entry->group)))
		gs_strings_add(next->withdrawn, entry->group);
}

/* What `build` added to one channel is not for the other's `sync` to withdraw. */
static void keep_built(const GsMerge *merge, GsChannel channel, GsSnapshot *next)
{
	const GsSnapshot *side = merge->sides[channel];

	gs_array_foreach (const char, id, next->synced->len > 0 ? side->downloads : NULL)
		if (!gs_synced_has(side->synced, id) &&
		    !gs_strings_contain(merge->sides[GS_MERGE_BASE]->downloads, id))
			gs_synced_remove(next->synced, id);
}

/* The lists are merged item by item, and then made to agree with each group's winner. */
static void merge_inputs(const GsMerge *merge, GsSnapshot *next)
{
	const GsSnapshot *stable = merge->sides[GS_STABLE], *base = merge->sides[GS_MERGE_BASE];

	merge_list(next->downloads, stable->downloads, base->downloads);
	merge_list(next->withdrawn, stable->withdrawn, base->withdrawn);
	merge_list(next->insisted, stable->insisted, base->insisted);
	merge_list(next->synced, stable->synced, base->synced);
	keep_built(merge, GS_STABLE, next);
	keep_built(merge, GS_TESTING, next);

	g_autoptr(GPtrArray) needed = keep_winners(merge, next);

	gs_array_foreach (const GsMergeEntry, entry, merge->entries)
		drop_loser(merge, entry, needed, next);
}

/* Tells whether planning `next` gives the groups of the channel, from the same downloads. */
static bool has_inputs_of(const GsMerge *merge, GsChannel channel, const GsSnapshot *next)
{
	const GsSnapshot *side = merge->sides[channel];

	gs_array_foreach (const GsMergeEntry, entry, merge->entries)
		if (offers(entry, entry->winner) && !offers(entry, channel))
			return false;
	gs_array_foreach (const GsBuild, build, side->builds) {
		g_autofree char *group = gs_build_group(build);

		if (gs_strings_contain(next->withdrawn, group))
			return false;
	}
	return gs_strings_equal_as_sets(side->downloads, next->downloads) &&
	       gs_strings_equal_as_sets(side->synced, next->synced) &&
	       gs_strings_contain_all(next->withdrawn, side->withdrawn);
}

static bool have_same_content(const GsBuild *a, const GsBuild *b)
{
	return a && b && g_str_equal(a->content_hash, b->content_hash);
}

/*
 * A changed recipe gives a group other content from the same downloads. This tells whether the
 * channel has such a change that the merge must keep. If both have one, testing's was tested.
 */
static bool has_rebuilt(const GsMerge *merge, GsChannel channel)
{
	g_autoptr(GHashTable) in_base = gs_snapshot_groups(merge->sides[GS_MERGE_BASE]);
	g_autoptr(GHashTable) in_stable = gs_snapshot_groups(merge->sides[GS_STABLE]);

	gs_array_foreach (const GsBuild, testing, merge->sides[GS_TESTING]->builds) {
		g_autofree char *group = gs_build_group(testing);
		const GsBuild *stable = g_hash_table_lookup(in_stable, group);
		bool is_stables = have_same_content(testing, g_hash_table_lookup(in_base, group));

		if (stable && !gs_build_is_own(testing) && !have_same_content(stable, testing) &&
		    is_stables == (channel == GS_STABLE))
			return true;
	}
	return false;
}

static const GsSnapshot *find_original(const GsMerge *merge, const GsSnapshot *next)
{
	if (has_inputs_of(merge, GS_TESTING, next) && !has_rebuilt(merge, GS_STABLE))
		return merge->sides[GS_TESTING];
	if (has_inputs_of(merge, GS_STABLE, next) && !has_rebuilt(merge, GS_TESTING))
		return merge->sides[GS_STABLE];
	return NULL;
}

/* Someone who sees a package in testing expects it in stable, so say why it does not arrive. */
static void explain_what_stays_out(const GsMerge *merge, const GsSnapshot *next)
{
	GsProgress *progress = gs_repository_progress(merge->repository);
	g_autofree char *where = gs_repository_command_options(merge->repository, GS_STABLE);

	gs_array_foreach (const GsMergeEntry, entry, merge->entries) {
		if (!offers(entry, GS_TESTING) || entry->held[entry->winner])
			continue;

		g_autofree char *argument = gs_records_group_argument(
			gs_repository_records(merge->repository), entry->group);

		if (gs_strings_contain(next->withdrawn, entry->group))
			gs_progress_notice(progress,
					   "%s stays removed from stable; `gpu-stack remove --undo "
					   "%s %s` brings it back",
					   entry->group, argument, where);
		else if (!gs_strings_contain_all(next->downloads,
						 entry->held[GS_TESTING]->downloads))
			gs_progress_notice(
				progress,
				"%s stays out of stable, which dropped it; building from "
				"its download again brings it back",
				entry->group);
	}
}

GsSnapshot *gs_merge(GsRepository *repository, GsChannel channel, const char *action,
		     const GsSnapshot **original, GError **error)
{
	g_autoptr(GsSnapshot) empty = gs_snapshot_new(NULL, GS_STABLE, action);
	g_autoptr(GPtrArray) entries = gs_array_new(entry_free);
	g_autoptr(GHashTable) by_group = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) conflicts = gs_array_new(g_free);
	GsSnapshot *stable, *testing;

	if (!gs_repository_current_snapshot(repository, GS_STABLE, &stable, error) ||
	    !gs_repository_current_snapshot(repository, GS_TESTING, &testing, error))
		return NULL;

	g_autoptr(GsSnapshot) base = gs_merge_base(repository, testing, error);
	GsMerge merge = {
		repository, { stable ? stable : empty, testing, base }, entries, by_group, conflicts
	};

	if (!base || !gs_merge_choose_winners(&merge, error))
		return NULL;

	GsSnapshot *next = gs_snapshot_new(testing, channel, action);

	merge_inputs(&merge, next);
	if (channel == GS_STABLE)
		explain_what_stays_out(&merge, next);
	if (original) {
		const GsSnapshot *found = find_original(&merge, next);

		*original = found == empty ? NULL : found;
	}
	return next;
}
