#include "builder/plan/plan.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/plan/candidate-versions.h"
#include "builder/plan/selection.h"
#include "builder/plan/synced.h"
#include "builder/plan/waiting.h"
#include "builder/recipe/fact-names.h"

typedef struct {
	const GsPlanOptions *options;
	GsPlanDownloads *downloads;
	/* Each GsSourceSummary, and every GsTask that was made from them. */
	GPtrArray *sources;
	GPtrArray *all_tasks;
	/* The tasks that the selection has not seen yet. */
	GPtrArray *pending;
	GsSelection selection;
} Planner;

static Planner planner_new(const GsPlanOptions *options, bool is_preview)
{
	return (Planner){
		.options = options,
		.downloads =
			gs_plan_downloads_new(options->recipes, options->store, options->cache),
		.all_tasks = gs_array_new(gs_task_free),
		.pending = g_ptr_array_new(),
		.selection = { options, is_preview, g_ptr_array_new(),
			       gs_array_new(gs_incomplete_free) },
	};
}

static void planner_clear(Planner *planner)
{
	g_ptr_array_unref(planner->selection.incomplete);
	g_ptr_array_unref(planner->selection.chosen);
	g_ptr_array_unref(planner->pending);
	g_ptr_array_unref(planner->all_tasks);
	g_clear_pointer(&planner->sources, g_ptr_array_unref);
	gs_plan_downloads_free(planner->downloads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

static GsTask *task_new(const Planner *planner, const GsRecipe *product,
			const GsSourceSummary *source, const char *series)
{
	return gs_task_new(planner->options->recipes, planner->options->store, product, source,
			   series);
}

static bool is_toolkit(const GsRecipe *product)
{
	return g_str_equal(product->name, "toolkit");
}

static bool is_addon(const GsRecipe *product)
{
	return gs_yaml_get(product->root, "joins") != NULL;
}

/* Takes over the task, which is pending until select_pending(). */
GS_MUST_CHECK static bool add_task(Planner *planner, GsTask *task, GError **error)
{
	g_ptr_array_add(planner->all_tasks, task);
	g_ptr_array_add(planner->pending, task);
	return gs_task_begin(task, error);
}

/* Chooses among the pending tasks whose groups are not withdrawn. Leftovers start no group. */
GS_MUST_CHECK static bool select_pending(Planner *planner, GError **error)
{
	const GsPlanOptions *options = planner->options;
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();

	gs_candidate_versions_lower(planner->pending, options->offered);
	gs_array_foreach (GsTask, task, planner->pending) {
		g_autofree char *group = gs_task_group(task);

		if (!gs_strings_contain(options->withdrawn, group) &&
		    (!task->source->is_leftover || gs_strings_contain(options->offered, group)))
			g_ptr_array_add(wanted, task);
	}
	g_ptr_array_set_size(planner->pending, 0);
	return gs_selection_add(&planner->selection, wanted, error);
}

/* Releases share archives, and an add-on suits many series, but a lab's file names only some. */
static bool is_wanted_for(const Planner *planner, const GsSourceSummary *source, const char *scope)
{
	gs_array_foreach (const GsComponentSummary, component, source->components)
		if (component->role != GS_ROLE_OVERLAY &&
		    gs_synced_allows(planner->options->synced, component->download->id, scope))
			return true;
	return false;
}

/* `word` is a series, a major, or a major and "+" for all from that one on. */
static bool is_built_for(const char *series, const char *word)
{
	g_autofree char *first = g_strndup(word, strcspn(word, "+"));

	return gs_version_within(series, word) ||
	       (g_str_has_suffix(word, "+") && gs_version_compare(series, first) >= 0);
}

/* Adds a product that needs no toolkit, such as a driver or a toolkit itself. */
GS_MUST_CHECK static bool add_independent(Planner *planner, const GsSourceSummary *source,
					  GError **error)
{
	if (!is_wanted_for(planner, source, g_hash_table_lookup(source->facts, GS_FACT_VERSION)))
		return true;

	g_autoptr(GsTask) task = task_new(planner, source->product, source, NULL);

	if (is_toolkit(source->product)) {
		task->series = gs_product_fact(&task->job, GS_FACT_SERIES, error);
		if (!task->series)
			return gs_fail_in(error, "%s", gs_source_summary_name(source));
	}
	return add_task(planner, g_steal_pointer(&task), error);
}

/* Returns the fact `cuda` of an add-on, which has at least one word. */
GS_MUST_CHECK static char *addon_cuda(const Planner *planner, const GsSourceSummary *source,
				      GError **error)
{
	const GsPlanOptions *options = planner->options;
	const GsProductJob job = { options->recipes, options->store, source->product, source->facts,
				   NULL };
	const char *name = gs_source_summary_name(source);
	g_autofree char *cuda = gs_product_fact(&job, GS_FACT_CUDA, error);

	if (!cuda)
		gs_fail_in(error, "%s", name);
	else if (!*g_strstrip(cuda))
		gs_fail(error, GS_ERROR_BAD_INPUT,
			"%s: its recipe needs the fact 'cuda', such as \"8.0\"", name);
	else
		return g_steal_pointer(&cuda);
	return NULL;
}

/*
 * Adds the add-on once for each series that it is built for and that has a toolkit of its
 * architecture. If there is one, the set `placed` gains its first component.
 */
GS_MUST_CHECK static bool add_addon(Planner *planner, const GsSourceSummary *source,
				    GHashTable *placed, GError **error)
{
	g_autofree char *cuda = addon_cuda(planner, source, error);

	if (!cuda)
		return false;

	g_autoptr(GPtrArray) wanted = gs_text_words(cuda);
	g_autoptr(GPtrArray) joined = gs_array_new(g_free);

	gs_array_foreach (const GsTask, toolkit, planner->selection.chosen) {
		if (!toolkit->series || toolkit->group->architecture != source->architecture)
			continue;
		gs_array_foreach (const char, word, wanted)
			if (is_built_for(toolkit->series, word) &&
			    is_wanted_for(planner, source, toolkit->series))
				gs_strings_add(joined, toolkit->series);
	}
	gs_array_foreach (const char, series, joined) {
		g_hash_table_add(placed, source->components->pdata[0]);
		if (!add_task(planner, task_new(planner, source->product, source, series), error))
			return false;
	}
	return true;
}

/* Says that an add-on has joined no toolkit. A preview plans it for its first series. */
GS_MUST_CHECK static bool note_missing_toolkit(Planner *planner, const GsSourceSummary *source,
					       GError **error)
{
	g_autofree char *cuda = addon_cuda(planner, source, error);

	if (!cuda)
		return false;

	g_autofree char *where = gs_source_summary_on(source);
	g_autofree char *first = g_strndup(cuda, strcspn(cuda, "+ \t\n"));
	g_autofree char *series = g_strconcat(first, strchr(first, '.') ? "" : ".0", NULL);

	gs_progress_notice(planner->options->progress,
			   "%s is for CUDA %s%s, whose toolkit is missing; it joins the stack when "
			   "that arrives",
			   gs_source_summary_name(source), cuda, where);
	return !planner->selection.is_preview ||
	       add_task(planner, task_new(planner, source->product, source, series), error);
}

/* One that suits all architectures has a source for each, and waits only if none has a toolkit. */
GS_MUST_CHECK static bool add_addons(Planner *planner, GError **error)
{
	g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);

	gs_array_foreach (const GsSourceSummary, source, planner->sources)
		if (is_addon(source->product) && !add_addon(planner, source, placed, error))
			return false;
	gs_array_foreach (const GsSourceSummary, source, planner->sources)
		if (is_addon(source->product) && !source->is_leftover &&
		    g_hash_table_add(placed, source->components->pdata[0]) &&
		    !note_missing_toolkit(planner, source, error))
			return false;
	return true;
}

/* Add-ons come second, since they are built for the series of the toolkits that are there. */
GS_MUST_CHECK static bool add_sources(Planner *planner, GError **error)
{
	const GsPlanOptions *options = planner->options;

	planner->sources =
		gs_sources_assemble(gs_plan_downloads_summaries(planner->downloads),
				    options->offered, options->synced, options->progress);
	gs_array_foreach (const GsSourceSummary, source, planner->sources)
		if (!is_addon(source->product) && !add_independent(planner, source, error))
			return false;
	return select_pending(planner, error) && add_addons(planner, error) &&
	       select_pending(planner, error) && gs_hold_back_waiting(&planner->selection, error);
}

GS_MUST_CHECK static bool give_module_key(const GsPlanOptions *options, GsTask *task,
					  GError **error)
{
	if (!options->module_key || !gs_yaml_is_yes(task->job.product->root, "signs-modules"))
		return true;

	const GsModuleKey *key = options->module_key(options->key_context, error);

	if (key)
		gs_task_set_module_key(task, key);
	return key != NULL;
}

/* Gives a summary to each task that has none, and plans those whose packages cannot be reused. */
GS_MUST_CHECK static bool run_tasks(const Planner *planner, GError **error)
{
	const GsPlanOptions *options = planner->options;

	gs_array_foreach (GsTask, task, planner->selection.chosen) {
		char key[GS_SHA256_SIZE];

		if (task->summary)
			continue;
		if (!give_module_key(options, task, error))
			return false;
		gs_task_cache_key(task, key);

		g_autoptr(GsGroupSummary) cached = gs_plan_cache_find_group(options->cache, key);

		if (cached && options->reuse(cached, options->context)) {
			task->summary = g_steal_pointer(&cached);
			continue;
		}
		if (!gs_task_plan(task, planner->downloads, error))
			return false;
		gs_plan_cache_add_group(options->cache, key, task->summary);
	}
	return true;
}

static int compare_newest_first(const GsTask *a, const GsTask *b)
{
	int order = gs_version_compare(b->group->version, a->group->version);

	return order ? order : strcmp(a->group->name, b->group->name);
}

/* Adds the package's name to the fact that its `offer` stands for. */
static void add_offer(GHashTable *facts, const GsPackageSummary *package)
{
	char *fact = g_strconcat(GS_FACT_PREFIX_OFFERED, package->offer, NULL);
	const char *so_far = g_hash_table_lookup(facts, fact);
	g_autoptr(GPtrArray) packages = gs_text_words(so_far ? so_far : "");

	gs_strings_add(packages, package->name);
	g_hash_table_replace(facts, fact, gs_strings_join(packages, " "));
}

/* A stack is offered the packages of its own toolkit and of the add-ons that joined its series. */
static void add_offers(GHashTable *facts, const GsTask *toolkit, const GPtrArray *tasks)
{
	gs_array_foreach (const GsTask, task, tasks) {
		if (g_strcmp0(task->series, toolkit->series) != 0 ||
		    task->group->architecture != toolkit->group->architecture ||
		    (task != toolkit && is_toolkit(task->job.product)))
			continue;
		gs_array_foreach (const GsPackageSummary, package, task->summary->packages)
			if (package->offer)
				add_offer(facts, package);
	}
}

/* Adds each `for-each` product for each toolkit. The other tasks must have run. */
GS_MUST_CHECK static bool add_stacks(Planner *planner, GError **error)
{
	const GPtrArray *products = gs_recipes_products(planner->options->recipes);
	g_autoptr(GPtrArray) finished = g_ptr_array_new();

	g_ptr_array_extend(finished, planner->selection.chosen, NULL, NULL);
	gs_array_sort(finished, (GCompareFunc)compare_newest_first);
	gs_array_foreach (const GsTask, toolkit, finished) {
		if (!is_toolkit(toolkit->job.product))
			continue;
		gs_array_foreach (const GsRecipe, product, products) {
			if (!gs_yaml_get(product->root, "for-each"))
				continue;

			GsTask *task = task_new(planner, product, toolkit->source, toolkit->series);

			gs_facts_set(task->job.facts, GS_FACT_VERSION, toolkit->group->version);
			add_offers(task->job.facts, toolkit, finished);
			if (!add_task(planner, task, error))
				return false;
		}
	}
	return select_pending(planner, error);
}

static int compare_groups(const GsGroup *a, const GsGroup *b)
{
	int order = gs_version_compare(a->name, b->name);

	return order ? order : gs_version_compare(a->version, b->version);
}

GS_MUST_CHECK static GPtrArray *plan(Planner *planner, GError **error)
{
	if (!add_sources(planner, error) || !run_tasks(planner, error) ||
	    !add_stacks(planner, error) || !run_tasks(planner, error))
		return NULL;

	GPtrArray *groups = gs_array_new(gs_group_free);

	gs_array_foreach (GsTask, task, planner->selection.chosen)
		if (task->group->packages[GS_DEB]->len > 0)
			g_ptr_array_add(groups, g_steal_pointer(&task->group));
	gs_array_sort(groups, (GCompareFunc)compare_groups);
	return groups;
}

GS_MUST_CHECK static bool add_stored(Planner *planner, const GPtrArray *ids, GError **error)
{
	gs_array_foreach (const char, id, ids) {
		g_autoptr(GError) failure = NULL;

		if (gs_id_is_as_is(id) ||
		    gs_plan_downloads_add_stored(planner->downloads, id, &failure))
			continue;
		if (!g_error_matches(failure, GS_ERROR, GS_ERROR_FOREIGN)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		/* An earlier release took it for x86-64, which must not stop every publish. */
		gs_progress_notice(planner->options->progress, "%s. It gives no packages",
				   failure->message);
	}
	return true;
}

GPtrArray *gs_plan_stored(const GsPlanOptions *options, const GPtrArray *ids, GError **error)
{
	g_auto(Planner) planner = planner_new(options, false);

	return add_stored(&planner, ids, error) ? plan(&planner, error) : NULL;
}

GPtrArray *gs_plan_find_incomplete(const GsPlanOptions *options, const GPtrArray *ids,
				   GError **error)
{
	g_auto(Planner) planner = planner_new(options, false);

	if (!add_stored(&planner, ids, error) || !add_sources(&planner, error))
		return NULL;
	return g_ptr_array_ref(planner.selection.incomplete);
}

GPtrArray *gs_plan_find_withdrawn(const GsPlanOptions *options, const GPtrArray *ids,
				  const GPtrArray *given, GError **error)
{
	g_auto(Planner) planner = planner_new(options, false);

	if (!add_stored(&planner, ids, error) || !add_sources(&planner, error))
		return NULL;

	GPtrArray *groups = gs_array_new(g_free);

	gs_array_foreach (const GsTask, task, planner.all_tasks) {
		g_autofree char *group = gs_task_group(task);

		if (gs_strings_contain(options->withdrawn, group) &&
		    gs_strings_share_any(task->group->downloads, given))
			gs_strings_add(groups, group);
	}
	return groups;
}

GPtrArray *gs_plan_preview(const GsPlanOptions *options, const GPtrArray *identified,
			   GError **error)
{
	g_auto(Planner) planner = planner_new(options, true);

	gs_array_foreach (GPtrArray, components, identified)
		gs_plan_downloads_add_loaded(planner.downloads, components);
	return plan(&planner, error);
}
