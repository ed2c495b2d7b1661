#include "repo/publish/add-downloads.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/publish/publish.h"

/* Returns the withdrawn groups of `next` ("NAME=VERSION") that came from one of the downloads. */
static GPtrArray *withdrawn_from(const GsRecords *records, const GsSnapshot *next,
				 const GPtrArray *ids)
{
	GPtrArray *groups = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, next->withdrawn->len ? records->builds : NULL) {
		g_autofree char *group = gs_build_group(build);

		gs_array_foreach (const char, id, build->downloads)
			if (gs_strings_contain(next->withdrawn, group) &&
			    gs_strings_contain(ids, id))
				gs_strings_add(groups, group);
	}
	return groups;
}

/* A download that comes back brings back the groups that were removed with it. */
static void append_downloads(const GsRecords *records, GsSnapshot *next, const GPtrArray *ids)
{
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	gs_array_foreach (char, id, next->downloads)
		g_hash_table_add(present, id);
	gs_array_foreach (char, id, ids) {
		if (g_hash_table_add(present, id)) {
			g_ptr_array_add(next->downloads, g_strdup(id));
			g_ptr_array_add(added, id);
		}
	}
	g_autoptr(GPtrArray) returning = withdrawn_from(records, next, added);

	gs_array_foreach (const char, group, returning)
		gs_strings_remove(next->withdrawn, group);
}

bool gs_add_stable_downloads(GsRepository *repository, GsSnapshot *next, const GsSnapshot *testing,
			     GError **error)
{
	GsSnapshot *stable;

	if (!gs_repository_current_snapshot(repository, GS_STABLE, &stable, error))
		return false;
	if (stable && testing && stable->number > testing->number)
		append_downloads(gs_repository_records(repository), next, stable->downloads);
	return true;
}

/* A download that never left, because it supplies something else too, restores nothing. */
static void warn_of_withdrawn(const GsRepository *repository, const GsSnapshot *next,
			      const GPtrArray *ids)
{
	g_autoptr(GPtrArray) groups = withdrawn_from(gs_repository_records(repository), next, ids);

	gs_array_foreach (const char, group, groups)
		gs_progress_notice(gs_repository_progress(repository),
				   "%s stays removed; `gpu-stack remove --undo %s` brings it back",
				   group, group);
}

GsPublishResult *gs_add_downloads(GsRepository *repository, const GPtrArray *ids, GsChannel channel,
				  GError **error)
{
	const GsSpecs *specs = gs_repository_specs(repository, error);
	GsSnapshot *current, *stable;

	if (!specs || !gs_keys_check_expiry(repository, error) ||
	    !gs_repository_current_snapshot(repository, channel, &current, error) ||
	    !gs_repository_current_snapshot(repository, GS_STABLE, &stable, error))
		return NULL;

	/* A channel that was never published starts as a copy of stable. */
	g_autoptr(GsSnapshot) next = gs_snapshot_new(current ? current : stable, channel, "build");

	next->parent = gs_repository_next_manifest(repository)->channels[channel];
	if (channel == GS_TESTING && !gs_add_stable_downloads(repository, next, current, error))
		return NULL;
	append_downloads(gs_repository_records(repository), next, ids);
	warn_of_withdrawn(repository, next, ids);
	if (current && gs_publish_is_up_to_date(repository, specs, current, next))
		return gs_publish_result_new(repository, current, current);
	gs_repository_records(repository)->codec = gs_repository_options(repository)->codec;
	return gs_publish(repository, g_steal_pointer(&next), NULL, error);
}
