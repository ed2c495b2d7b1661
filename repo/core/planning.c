#include "repo/core/planning.h"

#include "builder/base/array.h"
#include "repo/core/module-keys.h"

static bool has_all(GHashTable *set, const GPtrArray *ids)
{
	gs_array_foreach (const char, id, ids)
		if (!g_hash_table_contains(set, id))
			return false;
	return true;
}

/* A group that has lost a download is no longer what was published, and must be whole again. */
static void add_groups(GPtrArray *groups, const GsSnapshot *snapshot, const GsSnapshot *next)
{
	g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);

	if (!snapshot)
		return;
	gs_array_foreach (char, id, next->downloads)
		g_hash_table_add(kept, id);

	/* A reused build may name other downloads than those that supply it now. */
	bool keeps_all = has_all(kept, snapshot->downloads);

	gs_array_foreach (const GsBuild, build, snapshot->builds)
		if (keeps_all || has_all(kept, build->downloads))
			g_ptr_array_add(groups, gs_build_group(build));
}

/* What a merge or a rollback brings was accepted before, and only waits for what it needs. */
static GPtrArray *find_added(const GsSnapshot *current, const GsSnapshot *stable,
			     const GsSnapshot *next)
{
	GPtrArray *added = gs_array_new(g_free);

	gs_array_foreach (const char, id, next->given)
		if (!(current && gs_strings_contain(current->downloads, id)) &&
		    !(stable && gs_strings_contain(stable->downloads, id)))
			g_ptr_array_add(added, g_strdup(id));
	return added;
}

static const GsModuleKey *module_key(void *repository, GError **error)
{
	return gs_module_keys_get(repository, error);
}

bool gs_planning_init(GsPlanning *planning, GsRepository *repository, const GsSnapshot *current,
		      const GsSnapshot *next, GError **error)
{
	const GsRecipes *recipes = gs_repository_own_recipes(repository, error);
	GsSnapshot *stable = NULL;

	/* Testing takes in what stable offers, and a promote must not take that from stable. */
	if (!recipes || (next->channel == GS_TESTING &&
			 !gs_repository_current_snapshot(repository, GS_STABLE, &stable, error)))
		return false;

	g_autofree char *cache =
		g_build_filename(gs_repository_folder(repository), "store", "plans.json", NULL);

	planning->offered = gs_array_new(g_free);
	add_groups(planning->offered, current, next);
	add_groups(planning->offered, stable, next);
	planning->added = find_added(current, stable, next);
	planning->command_options = gs_repository_command_options(repository, next->channel);
	planning->options = (GsPlanOptions){ .recipes = recipes,
					     .store = gs_repository_store(repository),
					     .withdrawn = next->withdrawn,
					     .insisted = next->insisted,
					     .synced = next->synced,
					     .offered = planning->offered,
					     .added = planning->added,
					     .module_key = module_key,
					     .key_context = repository,
					     .progress = gs_repository_progress(repository),
					     .command_options = planning->command_options,
					     .cache = gs_plan_cache_load(cache, recipes) };
	return true;
}

void gs_planning_clear(GsPlanning *planning)
{
	gs_plan_cache_free(planning->options.cache);
	g_clear_pointer(&planning->offered, g_ptr_array_unref);
	g_clear_pointer(&planning->added, g_ptr_array_unref);
	g_free(planning->command_options);
}

GPtrArray *gs_planning_find_incomplete(GsRepository *repository, const GsSnapshot *current,
				       const GsSnapshot *next, GsProgress *progress, GError **error)
{
	g_auto(GsPlanning) planning = { 0 };

	if (!gs_planning_init(&planning, repository, current, next, error))
		return NULL;
	planning.options.progress = progress;
	return gs_plan_find_incomplete(&planning.options, next->downloads, error);
}

GPtrArray *gs_planning_find_withdrawn(GsRepository *repository, const GsSnapshot *current,
				      const GsSnapshot *next, const GPtrArray *given,
				      GError **error)
{
	g_auto(GsPlanning) planning = { 0 };

	if (next->withdrawn->len == 0)
		return gs_array_new(g_free);
	if (!gs_planning_init(&planning, repository, current, next, error))
		return NULL;
	planning.options.progress = NULL;
	return gs_plan_find_withdrawn(&planning.options, next->downloads, given, error);
}
