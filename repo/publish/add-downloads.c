#include "repo/publish/add-downloads.h"

#include "builder/base/array.h"
#include "builder/plan/synced.h"
#include "repo/core/keys.h"
#include "repo/core/planning.h"
#include "repo/publish/merge.h"
#include "repo/publish/own-packages.h"
#include "repo/publish/publish.h"

/* A folder that is built into testing every night would otherwise undo a removal in silence. */
static void warn_of_return(const GsRepository *repository, const GsSnapshot *stable,
			   const GsSnapshot *next, const GPtrArray *added, bool is_sync)
{
	gs_array_foreach (const GsBuild, build, gs_repository_records(repository)->builds) {
		g_autofree char *group = gs_build_group(build);
		const GsDroppedBuild *dropped = g_hash_table_lookup(stable->dropped, group);

		if (dropped && dropped->build == build && !gs_build_is_derived(build) &&
		    gs_strings_share_any(build->downloads, added) &&
		    gs_strings_contain_all(next->downloads, build->downloads))
			gs_progress_notice(
				gs_repository_progress(repository),
				"%s was taken from stable, and the next promote brings it "
				"back, since %s",
				group,
				is_sync ? "the lab's file asks for it"
					: "its download was given again");
	}
}

/*
 * A download that comes back brings back the groups that were removed with it. One that a lab's
 * file has named all along does not: a nightly `sync` would undo each removal.
 */
static void append_downloads(const GsRepository *repository, const GsSnapshot *stable,
			     GsSnapshot *next, const GsAddition *addition)
{
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	gs_array_foreach (char, id, next->downloads)
		g_hash_table_add(present, id);
	gs_array_foreach (char, id, addition->ids) {
		if (g_hash_table_add(present, id)) {
			g_ptr_array_add(next->downloads, g_strdup(id));
			if (!addition->synced || !gs_synced_has(next->synced, id))
				g_ptr_array_add(added, id);
		}
	}
	g_autoptr(GPtrArray) returning =
		gs_snapshot_withdrawn_from(next, gs_repository_records(repository), added);

	gs_array_foreach (const char, group, returning)
		gs_strings_remove(next->withdrawn, group);
	if (stable && next->channel == GS_TESTING && added->len > 0)
		warn_of_return(repository, stable, next, added, addition->synced != NULL);
}

/* `sync` answers only for what the channel did not have from `build`. */
static GPtrArray *choose_synced(const GsSnapshot *next, const GsAddition *addition)
{
	GPtrArray *synced = gs_array_new(g_free);

	if (!addition->synced)
		gs_strings_add_all(synced, next->synced);
	gs_array_foreach (const char, id, addition->ids) {
		if (!addition->synced)
			gs_synced_remove(synced, id);
		else if (gs_synced_has(next->synced, id) ||
			 !gs_strings_contain(next->downloads, id))
			gs_synced_copy(synced, addition->synced, id);
	}
	return synced;
}

static void drop_unnamed(GsSnapshot *next, const GPtrArray *ids)
{
	for (unsigned i = next->downloads->len; i-- > 0;) {
		const char *id = next->downloads->pdata[i];

		if (gs_synced_has(next->synced, id) && !gs_strings_contain(ids, id))
			g_ptr_array_remove_index(next->downloads, i);
	}
}

/* A download that never left restores nothing, and neither does another of the same group. */
GS_MUST_CHECK static bool warn_of_withdrawn(GsRepository *repository, const GsSnapshot *current,
					    const GsSnapshot *next, const GPtrArray *ids,
					    GError **error)
{
	g_autoptr(GPtrArray) groups =
		gs_planning_find_withdrawn(repository, current, next, ids, error);
	g_autofree char *where = gs_repository_command_options(repository, next->channel);
	g_autoptr(GPtrArray) as_is_ids = g_ptr_array_new();

	gs_array_foreach (char, id, ids)
		if (gs_id_is_as_is(id))
			g_ptr_array_add(as_is_ids, id);
	if (groups)
		g_ptr_array_extend_and_steal(
			groups, gs_snapshot_withdrawn_from(next, gs_repository_records(repository),
							   as_is_ids));
	gs_array_foreach (const char, group, groups) {
		g_autofree char *argument =
			gs_records_group_argument(gs_repository_records(repository), group);

		gs_progress_notice(
			gs_repository_progress(repository),
			"%s stays removed; `gpu-stack remove --undo %s %s` brings it back", group,
			argument, where);
	}
	return groups != NULL;
}

/* Lets each group that one of the downloads feeds lack the parts that it lacks. */
GS_MUST_CHECK static bool insist(GsRepository *repository, const GsSnapshot *current,
				 GsSnapshot *next, const GPtrArray *ids, GError **error)
{
	g_autoptr(GPtrArray) found =
		gs_planning_find_incomplete(repository, current, next, NULL, error);

	gs_array_foreach (const GsIncomplete, incomplete, found)
		gs_array_foreach (const char, id, incomplete->downloads) {
			if (!gs_strings_contain(ids, id))
				continue;
			gs_strings_add(next->insisted, incomplete->group);
			gs_progress_notice(gs_repository_progress(repository),
					   "%s is allowed to lack %s", incomplete->group,
					   incomplete->missing);
			break;
		}
	return found != NULL;
}

static const GsBuild *find_leaving(const GsSnapshot *previous, const GsSnapshot *next,
				   const char *group)
{
	gs_array_foreach (const GsBuild, build, previous->builds) {
		g_autofree char *prefix = g_strconcat(build->name, "=", NULL);

		if (g_str_has_prefix(group, prefix) &&
		    !gs_strings_contain_all(next->downloads, build->downloads))
			return build;
	}
	return NULL;
}

/* `sync` withdraws a release as its successor comes, so the planner would never compare the two. */
GS_MUST_CHECK static bool require_parts_of_replaced(GsRepository *repository, GsSnapshot *previous,
						    const GsSnapshot *next, GError **error)
{
	if (!previous && !gs_repository_current_snapshot(repository, GS_STABLE, &previous, error))
		return false;
	if (!previous || gs_strings_contain_all(next->downloads, previous->downloads))
		return true;

	g_autoptr(GsSnapshot) both = gs_snapshot_new(previous, next->channel, next->action);

	gs_strings_add_all(both->downloads, next->downloads);
	gs_strings_add_all(both->synced, next->synced);

	g_autoptr(GPtrArray) found =
		gs_planning_find_incomplete(repository, previous, both, NULL, error);

	gs_array_foreach (const GsIncomplete, incomplete, found) {
		const GsBuild *leaving = find_leaving(previous, next, incomplete->group);

		if (leaving && !gs_strings_contain_all(previous->downloads, incomplete->downloads))
			return gs_fail(error, GS_ERROR_FAILED,
				       "nothing was published: %s lacks %s, and would replace %s\n"
				       "Name %s in full to keep it, or add --allow-incomplete.",
				       incomplete->group, incomplete->missing, leaving->version,
				       leaving->version);
	}
	return found != NULL;
}

/* Nothing is planned for a channel that is up to date, but what waits is named all the same. */
GS_MUST_CHECK static GsPublishResult *leave_unchanged(GsRepository *repository,
						      const GsSnapshot *current, GError **error)
{
	g_autoptr(GPtrArray) found = gs_planning_find_incomplete(
		repository, current, current, gs_repository_progress(repository), error);

	return found ? gs_publish_result_new(repository, current, current, current) : NULL;
}

GsSnapshot *gs_addition_next_snapshot(GsRepository *repository, const GsAddition *addition,
				      GError **error)
{
	GsChannel channel = addition->channel;
	const char *action = addition->synced ? "sync" : "build";
	GsSnapshot *current, *stable;

	if (!gs_repository_current_snapshot(repository, channel, &current, error) ||
	    !gs_repository_current_snapshot(repository, GS_STABLE, &stable, error))
		return NULL;

	/* A channel that was never published starts as a copy of stable. */
	GsSnapshot *next = channel == GS_TESTING && current
				   ? gs_merge(repository, channel, action, NULL, error)
				   : gs_snapshot_new(stable, channel, action);

	if (!next)
		return NULL;
	next->parent = gs_repository_next_manifest(repository)->channels[channel];
	if (channel == GS_TESTING)
		next->base = gs_snapshot_new_base(stable, stable ? stable->number : 0);

	GPtrArray *synced = choose_synced(next, addition);

	if (addition->synced)
		drop_unnamed(next, addition->ids);
	append_downloads(repository, stable, next, addition);
	g_ptr_array_unref(next->synced);
	next->synced = synced;
	next->given = addition->ids;
	return next;
}

GS_MUST_CHECK static bool confirm(GsRepository *repository, const GsAddition *addition,
				  GError **error)
{
	GsSnapshot *snapshot;

	return !addition->confirm ||
	       (gs_repository_current_snapshot(repository, addition->channel, &snapshot, error) &&
		addition->confirm(snapshot, addition->context, error));
}

GsPublishResult *gs_add_downloads(GsRepository *repository, const GsAddition *addition,
				  GError **error)
{
	const GsSpecs *specs = gs_repository_specs(repository, error);
	GsSnapshot *current;

	if (!specs || !gs_keys_check_expiry(repository, error) ||
	    !gs_repository_current_snapshot(repository, addition->channel, &current, error))
		return NULL;

	g_autoptr(GsSnapshot) next = gs_addition_next_snapshot(repository, addition, error);

	if (!next || !warn_of_withdrawn(repository, current, next, addition->ids, error) ||
	    (addition->allow_incomplete &&
	     !insist(repository, current, next, addition->ids, error)))
		return NULL;
	if (addition->synced && !addition->allow_incomplete &&
	    !require_parts_of_replaced(repository, current, next, error))
		return NULL;
	if (current && gs_publish_is_up_to_date(repository, specs, current, next))
		return confirm(repository, addition, error)
			       ? leave_unchanged(repository, current, error)
			       : NULL;
	gs_repository_records(repository)->codec = gs_repository_options(repository)->codec;

	g_autoptr(GsPublishResult) result =
		gs_publish_prepare(repository, g_steal_pointer(&next), NULL, error);

	if (!result || !confirm(repository, addition, error) ||
	    !gs_publish_commit(repository, error))
		return NULL;
	return g_steal_pointer(&result);
}
