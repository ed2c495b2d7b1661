#include "builder/plan/plan.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/plan/cache-lookup.h"
#include "builder/plan/product.h"
#include "builder/plan/source-summary.h"
#include "builder/recipe/template.h"

/* A group on its way. Its job's whole is one of sketches. */
typedef struct {
	GsProductJob job;
	GsGroup *group;
	/* The CUDA series of a toolkit or an add-on; else NULL. */
	char *series;
	/* Strings: "WORD NAME" */
	GPtrArray *offers;
} Task;

typedef struct {
	const GsPlanOptions *options;
	GsSummaries *summaries;
	bool is_preview;
	GPtrArray *tasks;
	/* Task by "NAME=VERSION". */
	GHashTable *by_key;
} Planner;

static void task_free(Task *task)
{
	if (!task)
		return;
	g_hash_table_unref(task->job.facts);
	gs_group_free(task->group);
	g_free(task->series);
	g_ptr_array_unref(task->offers);
	g_free(task);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

static Task *task_new(const Planner *planner, const GsSourceTree *source, const char *series)
{
	Task *task = g_new(Task, 1);

	*task = (Task){ .job = { planner->options->recipes, planner->options->store, source,
				 gs_facts_new() },
			.series = g_strdup(series),
			.offers = gs_array_new(g_free) };
	if (series)
		gs_facts_set(task->job.facts, "series", series);
	return task;
}

static bool is_toolkit(const GsSourceTree *source)
{
	return g_str_equal(source->product->name, "toolkit");
}

static bool have_same_files(const GsSourceTree *a, const GsSourceTree *b)
{
	char left[GS_SHA256_SIZE];
	char right[GS_SHA256_SIZE];

	gs_summary_digest_files(a, left);
	gs_summary_digest_files(b, right);
	return g_str_equal(left, right);
}

/* Of two tasks for one group, leaves the fuller, or else the later, in `kept`. */
static void keep_better(const Planner *planner, Task *kept, Task *later)
{
	if (gs_summary_count_files(later->job.source) >= gs_summary_count_files(kept->job.source)) {
		Task earlier = *kept;

		*kept = *later;
		*later = earlier;
	}
	if (!have_same_files(kept->job.source, later->job.source))
		gs_progress_notice(planner->options->progress,
				   "%s and %s are both %s %s, but differ; using %s",
				   gs_source_tree_name(later->job.source),
				   gs_source_tree_name(kept->job.source), kept->group->name,
				   kept->group->version, gs_source_tree_name(kept->job.source));
}

static bool add_task(Planner *planner, Task *taken, GError **error)
{
	g_autoptr(Task) task = taken;

	task->group = gs_product_begin(&task->job, error);
	if (!task->group)
		return gs_fail_in(error, "%s", gs_source_tree_name(task->job.source));

	g_autofree char *key = g_strjoin("=", task->group->name, task->group->version, NULL);
	Task *rival = g_hash_table_lookup(planner->by_key, key);

	if (rival) {
		keep_better(planner, rival, task);
	} else if (!gs_strings_contain(planner->options->withdrawn, key)) {
		g_hash_table_insert(planner->by_key, g_steal_pointer(&key), task);
		g_ptr_array_add(planner->tasks, g_steal_pointer(&task));
	}
	return true;
}

static bool add_independent(Planner *planner, const GsSourceTree *source, GError **error)
{
	Task *task = task_new(planner, source, NULL);

	if (is_toolkit(source) && !(task->series = gs_product_fact(&task->job, "series", error))) {
		task_free(task);
		return gs_fail_in(error, "%s", gs_source_tree_name(source));
	}
	return add_task(planner, task, error);
}

static bool add_addon(Planner *planner, const GsSourceTree *source, const GPtrArray *all_series,
		      GError **error)
{
	GsProductJob alone = { planner->options->recipes, planner->options->store, source, NULL };
	g_autofree char *cuda = gs_product_fact(&alone, "cuda", error);
	g_autoptr(GPtrArray) wanted = gs_text_words(cuda ? cuda : "");
	bool joined = false;

	if (wanted->len == 0) {
		if (cuda)
			gs_fail(error, GS_ERROR_BAD_INPUT,
				"its recipe needs the fact 'cuda', such as \"8.0\"");
		return gs_fail_in(error, "%s", gs_source_tree_name(source));
	}
	gs_array_foreach (const char, series, all_series)
		gs_array_foreach (const char, word, wanted)
			if (gs_version_within(series, word)) {
				if (!add_task(planner, task_new(planner, source, series), error))
					return false;
				joined = true;
			}
	if (joined)
		return true;
	gs_progress_notice(planner->options->progress,
			   "%s is for CUDA %s, whose toolkit is missing; it joins the stack "
			   "when that arrives",
			   gs_source_tree_name(source), cuda);

	const char *first = wanted->pdata[0];
	g_autofree char *assumed = g_strconcat(first, strchr(first, '.') ? "" : ".0", NULL);

	return !planner->is_preview || add_task(planner, task_new(planner, source, assumed), error);
}

static bool add_tasks(Planner *planner, const GPtrArray *sources, GError **error)
{
	g_autoptr(GPtrArray) all_series = gs_array_new(g_free);

	gs_array_foreach (const GsSourceTree, source, sources)
		if (!gs_yaml_get(source->product->root, "joins") &&
		    !add_independent(planner, source, error))
			return false;
	gs_array_foreach (const Task, task, planner->tasks)
		if (task->series)
			gs_strings_add(all_series, task->series);
	gs_array_foreach (const GsSourceTree, source, sources)
		if (gs_yaml_get(source->product->root, "joins") &&
		    !add_addon(planner, source, all_series, error))
			return false;
	return true;
}

static bool plan_afresh(const Planner *planner, Task *task, GError **error)
{
	g_autoptr(GsSourceTree) source =
		gs_summary_fill_in(planner->summaries, task->job.source, error);
	GsProductJob job = task->job;

	if (!source)
		return false;
	/* A stack has its toolkit's facts and licence, and none of its files. */
	if (source->product != job.source->product) {
		source->product = job.source->product;
		g_ptr_array_set_size(source->tree, 0);
	}
	job.source = source;
	return gs_product_complete(&job, task->group, task->offers, error) ||
	       gs_fail_in(error, "%s", gs_source_tree_name(source));
}

static bool complete_tasks(const Planner *planner, unsigned first, GError **error)
{
	for (unsigned i = first; i < planner->tasks->len; i++) {
		Task *task = planner->tasks->pdata[i];

		if (gs_plan_cache_find_group(planner->options, &task->job, task->group,
					     task->offers))
			continue;
		if (!plan_afresh(planner, task, error))
			return false;
		gs_plan_cache_add_group(planner->options, &task->job, task->group, task->offers);
	}
	return true;
}

static int newest_first(const Task *a, const Task *b)
{
	int order = gs_version_compare(b->group->version, a->group->version);

	return order ? order : strcmp(a->group->name, b->group->name);
}

/* Sets offered_WORD from the toolkit itself and from the add-ons of its series. */
static void gather_offers(GHashTable *facts, const Task *toolkit, const GPtrArray *tasks)
{
	gs_array_foreach (const Task, task, tasks) {
		if (g_strcmp0(task->series, toolkit->series) != 0 ||
		    (task != toolkit && is_toolkit(task->job.source)))
			continue;
		gs_array_foreach (const char, offer, task->offers) {
			const char *package = strrchr(offer, ' ') + 1;
			char *fact =
				g_strdup_printf("offered_%.*s", (int)(package - 1 - offer), offer);
			const char *so_far = g_hash_table_lookup(facts, fact);
			g_autoptr(GPtrArray) packages = gs_text_words(so_far ? so_far : "");

			gs_strings_add(packages, package);
			g_hash_table_replace(facts, fact, gs_strings_join(packages, " "));
		}
	}
}

static GsSourceTree *stack_source(const GsRecipe *product, const GsSourceTree *toolkit)
{
	GsSourceTree *source = gs_source_tree_new(product);

	g_hash_table_unref(source->facts);
	source->facts = g_hash_table_ref(toolkit->facts);
	g_ptr_array_extend(source->components, toolkit->components, NULL, NULL);
	return source;
}

static bool add_stacks(Planner *planner, GPtrArray *sources, GError **error)
{
	g_autoptr(GPtrArray) planned = g_ptr_array_new();

	g_ptr_array_extend(planned, planner->tasks, NULL, NULL);
	gs_array_sort(planned, (GCompareFunc)newest_first);
	gs_array_foreach (const Task, toolkit, planned)
		gs_array_foreach (const GsRecipe, product,
				  gs_recipes_products(planner->options->recipes)) {
			if (!is_toolkit(toolkit->job.source) ||
			    !gs_yaml_get(product->root, "for-each"))
				continue;

			GsSourceTree *source = stack_source(product, toolkit->job.source);
			Task *task = task_new(planner, source, toolkit->series);

			g_ptr_array_add(sources, source);
			gs_facts_set(task->job.facts, "version", toolkit->group->version);
			gather_offers(task->job.facts, toolkit, planned);
			if (!add_task(planner, task, error))
				return false;
		}
	return complete_tasks(planner, planned->len, error);
}

static int compare_groups(const GsGroup *a, const GsGroup *b)
{
	int order = gs_version_compare(a->name, b->name);

	return order ? order : gs_version_compare(a->version, b->version);
}

static GPtrArray *plan(Planner planner, GError **error)
{
	g_autoptr(GPtrArray) sources = gs_source_trees_assemble(gs_summaries_all(planner.summaries),
								planner.options->progress);
	g_autoptr(GPtrArray) tasks = gs_array_new(task_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	planner.tasks = tasks;
	planner.by_key = by_key;
	if (!add_tasks(&planner, sources, error) || !complete_tasks(&planner, 0, error) ||
	    !add_stacks(&planner, sources, error))
		return NULL;

	GPtrArray *groups = gs_array_new(gs_group_free);

	gs_array_foreach (Task, task, tasks)
		if (task->group->packages[GS_DEB]->len > 0)
			g_ptr_array_add(groups, g_steal_pointer(&task->group));
	gs_array_sort(groups, (GCompareFunc)compare_groups);
	return groups;
}

GPtrArray *gs_plan_downloads(const GsPlanOptions *options, const GPtrArray *ids, GError **error)
{
	g_autoptr(GsSummaries) summaries =
		gs_summaries_new(options->recipes, options->store, options->cache);

	gs_array_foreach (const char, id, ids)
		if (!gs_summaries_add_stored(summaries, id, error))
			return NULL;
	return plan((Planner){ options, summaries, .is_preview = false }, error);
}

GPtrArray *gs_plan_preview(const GsPlanOptions *options, const GPtrArray *downloads, GError **error)
{
	g_autoptr(GsSummaries) summaries = gs_summaries_new(options->recipes, options->store, NULL);

	gs_array_foreach (GPtrArray, components, downloads)
		gs_summaries_add_identified(summaries, components);
	return plan((Planner){ options, summaries, .is_preview = true }, error);
}

static void add_given_file(void *path, void *content, void *tree)
{
	g_ptr_array_add(tree, gs_entry_new_generated(path, content, path));
}

GsGroup *gs_plan_product(const GsRecipes *recipes, const char *product, GHashTable *facts,
			 GHashTable *files, GError **error)
{
	g_autoptr(GsSourceTree) source = gs_source_tree_new(gs_recipes_product(recipes, product));
	GsProductJob job = { recipes, NULL, source, facts };

	if (!source->product) {
		gs_fail(error, GS_ERROR_SPEC, "there is no product recipe '%s'", product);
		return NULL;
	}
	g_ptr_array_set_free_func(source->tree, (GDestroyNotify)gs_entry_free);
	if (files)
		g_hash_table_foreach(files, add_given_file, source->tree);
	gs_tree_sort(source->tree);

	g_autoptr(GsGroup) group = gs_product_begin(&job, error);

	return group && gs_product_complete(&job, group, NULL, error) ? g_steal_pointer(&group)
								      : NULL;
}
