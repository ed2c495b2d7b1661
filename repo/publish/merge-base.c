#include "repo/publish/merge-base.h"

#include "builder/base/array.h"

/* Returns stable's kept snapshots, oldest first. The records own them. */
GS_MUST_CHECK static GPtrArray *stable_history(GsRepository *repository, GError **error)
{
	g_autoptr(GArray) numbers = gs_manifest_snapshots(gs_repository_manifest(repository));
	g_autoptr(GPtrArray) history = g_ptr_array_new();

	for (size_t i = 0; i < numbers->len; i++) {
		GsSnapshot *snapshot =
			gs_records_snapshot(gs_repository_records(repository),
					    g_array_index(numbers, unsigned, i), error);

		if (!snapshot)
			return NULL;
		if (snapshot->channel == GS_STABLE)
			g_ptr_array_add(history, snapshot);
	}
	return g_steal_pointer(&history);
}

/* What testing has and stable once had is common, so it stays out if stable has dropped it. */
static void add_common(GsSnapshot *base, const GsSnapshot *testing, const GPtrArray *history)
{
	g_autoptr(GHashTable) tested = gs_snapshot_groups(testing);
	g_autoptr(GHashTable) common = g_hash_table_new(NULL, NULL);

	gs_array_foreach (const GsSnapshot, stable, history) {
		gs_array_foreach (const char, id, stable->downloads)
			if (gs_strings_contain(testing->downloads, id))
				gs_strings_add(base->downloads, id);
		gs_array_foreach (GsBuild, build, stable->builds) {
			g_autofree char *group = gs_build_group(build);
			GsBuild *in_testing = g_hash_table_lookup(tested, group);

			if (gs_builds_have_same_source(build, in_testing) &&
			    g_hash_table_lookup(common, in_testing) != in_testing)
				g_hash_table_insert(common, in_testing, build);
		}
	}
	gs_array_foreach (GsBuild, build, testing->builds)
		if (g_hash_table_contains(common, build))
			g_ptr_array_add(base->builds, g_hash_table_lookup(common, build));
}

/*
 * Adds what testing removed or replaced of `before`, stable's snapshot at the time. Merely lacking
 * a download proves nothing, and neither does a removal that stable has made and undone.
 */
static void add_changed(GsSnapshot *base, const GsSnapshot *testing, const GsSnapshot *before,
			const GPtrArray *history)
{
	g_autoptr(GHashTable) in_base = gs_snapshot_groups(base);

	gs_array_foreach (GsBuild, build, before->builds) {
		g_autofree char *group = gs_build_group(build);
		bool is_removed = gs_strings_contain(testing->withdrawn, group);

		gs_array_foreach (const GsSnapshot, stable, history)
			is_removed &= !gs_strings_contain(stable->withdrawn, group);
		if (g_hash_table_contains(in_base, group) ||
		    !(is_removed || gs_strings_contain_all(testing->downloads, build->downloads)))
			continue;
		g_ptr_array_add(base->builds, build);
		gs_strings_add_all(base->downloads, build->downloads);
	}
}

/* What the snapshots leave in doubt stays out of the base, and so is kept or is a conflict. */
GS_MUST_CHECK static GsSnapshot *infer_base(GsRepository *repository, const GsSnapshot *testing,
					    GError **error)
{
	g_autoptr(GPtrArray) history = stable_history(repository, error);
	const GsSnapshot *before = NULL;

	if (!history)
		return NULL;

	GsSnapshot *base = gs_snapshot_new_base(NULL, testing->number);

	gs_array_foreach (const GsSnapshot, stable, history)
		if (stable->number < testing->number)
			before = stable;
	add_common(base, testing, history);
	if (!before)
		return base;
	add_changed(base, testing, before, history);
	gs_array_foreach (const char, group, before->withdrawn)
		if (gs_strings_contain(testing->withdrawn, group))
			gs_strings_add(base->withdrawn, group);
	return base;
}

GsSnapshot *gs_merge_base(GsRepository *repository, const GsSnapshot *snapshot, GError **error)
{
	const GsSnapshot *base = snapshot->channel == GS_STABLE ? snapshot : snapshot->base;

	return base ? gs_snapshot_new_base(base, base->number)
		    : infer_base(repository, snapshot, error);
}

bool gs_merge_base_record(GsRepository *repository, GError **error)
{
	GsSnapshot *testing;

	if (!gs_repository_current_snapshot(repository, GS_TESTING, &testing, error))
		return false;
	if (!testing || testing->base || gs_repository_options(repository)->dry_run)
		return true;
	testing->base = infer_base(repository, testing, error);
	return testing->base &&
	       gs_snapshot_save(testing, gs_repository_transaction(repository), error);
}
