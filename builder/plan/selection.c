#include "builder/plan/selection.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/parts.h"

/* A task, with what it has and lacks. Each array holds names of parts. */
typedef struct {
	GsTask *task;
	GPtrArray *parts;
	/* It must have these, or the earlier version has them. */
	GPtrArray *missing;
	/* The administrator lets it lack parts. */
	bool is_insisted;
	/* Once another of its version has beaten it, what it lacks of that one. It may be empty. */
	GPtrArray *lacked;
	/* Once it is found incomplete, the parts to report. If it is published, it stays. */
	GPtrArray *awaited;
	bool is_offered;
} Contender;

static void contender_free(Contender *contender)
{
	g_ptr_array_unref(contender->parts);
	g_clear_pointer(&contender->missing, g_ptr_array_unref);
	g_clear_pointer(&contender->lacked, g_ptr_array_unref);
	g_clear_pointer(&contender->awaited, g_ptr_array_unref);
	g_free(contender);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contender, contender_free)

void gs_incomplete_free(GsIncomplete *incomplete)
{
	g_free(incomplete->group);
	g_ptr_array_unref(incomplete->downloads);
	g_free(incomplete->files);
	g_free(incomplete->missing);
	g_free(incomplete);
}

/* Returns the parts that the contender lacks, of those that are required or in `expected`. */
GS_MUST_CHECK static GPtrArray *find_missing(const Contender *contender, const GPtrArray *expected,
					     GError **error)
{
	const GsProductJob *job = &contender->task->job;
	g_autoptr(GPtrArray) missing = gs_array_new(g_free);

	gs_array_foreach (const GsYaml, part, gs_parts_of(job->product)) {
		const GsYaml *required = gs_yaml_get(part, "required");
		const GsYaml *when = gs_yaml_get(part, "when");
		bool counts = gs_strings_contain(expected, part->key);

		if (gs_strings_contain(contender->parts, part->key))
			continue;
		if ((!counts && required && !gs_product_test(job, required, &counts, error)) ||
		    (counts && when && !gs_product_test(job, when, &counts, error)))
			return NULL;
		if (counts)
			gs_strings_add(missing, part->key);
	}
	gs_array_foreach (const char, name, expected)
		if (gs_part_is_soname(name) && !gs_strings_contain(contender->parts, name))
			gs_strings_add(missing, name);
	return g_steal_pointer(&missing);
}

/* A patch lengthens the version, but what was said of the release under it still holds. */
static bool lists(const GPtrArray *groups, const GsTask *task)
{
	const char *release = g_hash_table_lookup(task->source->facts, GS_FACT_VERSION);
	g_autofree char *group = gs_task_group(task);
	g_autofree char *unpatched = g_strjoin("=", task->group->name, release, NULL);
	bool is_patched = !g_str_equal(group, unpatched) && gs_version_within(group, unpatched);

	gs_array_foreach (const char, listed, groups)
		if (g_str_equal(listed, group) ||
		    (is_patched && gs_version_within(listed, unpatched)))
			return true;
	return false;
}

GS_MUST_CHECK static Contender *contender_new(const GsSelection *selection, GsTask *task,
					      const GPtrArray *earlier_parts, GError **error)
{
	g_autoptr(Contender) contender = g_new(Contender, 1);

	*contender = (Contender){ .task = task,
				  .parts = gs_source_summary_parts(task->source),
				  .is_insisted = lists(selection->options->insisted, task) };
	contender->missing = find_missing(contender, earlier_parts, error);
	return contender->missing ? g_steal_pointer(&contender) : NULL;
}

static bool passes(const Contender *contender)
{
	return contender->missing->len == 0 || contender->is_insisted;
}

/* Two updates of a toolkit share some archives, and those that are in use wait for nothing. */
static GPtrArray *unused_download_names(const GsSelection *selection, const GsTask *task)
{
	GPtrArray *names = gs_array_new(g_free);

	gs_array_foreach (const GsComponentSummary, component, task->source->components) {
		bool is_used = false;

		gs_array_foreach (const GsTask, other, selection->chosen)
			is_used |= other != task &&
				   g_str_equal(other->group->name, task->group->name) &&
				   gs_strings_contain(other->group->downloads,
						      component->download->id);
		if (!is_used)
			gs_strings_add(names, component->download->name);
	}
	return names;
}

static void report(GsSelection *selection, const Contender *contender)
{
	const GsTask *task = contender->task;
	const GsGroup *group = task->group;
	bool is_offered = contender->is_offered;
	g_autoptr(GPtrArray) names = unused_download_names(selection, task);

	if (names->len == 0 && !is_offered)
		return;

	GsIncomplete *incomplete = g_new(GsIncomplete, 1);

	*incomplete = (GsIncomplete){ .group = gs_task_group(task),
				      .downloads = g_ptr_array_ref(group->downloads),
				      .files = is_offered ? gs_source_summary_names(task->source)
							  : gs_strings_join(names, ", "),
				      .missing = gs_strings_join(contender->awaited, ", "),
				      .is_offered = is_offered };
	g_ptr_array_add(selection->incomplete, incomplete);

	g_autofree char *argument =
		gs_group_argument(incomplete->group, selection->options->offered);

	if (is_offered)
		gs_progress_notice(selection->options->progress,
				   "%s %s lacks %s, but stays because it is published. Add the "
				   "rest, or take it out with `gpu-stack remove %s %s`",
				   group->name, group->version, incomplete->missing, argument,
				   selection->options->command_options);
	else
		gs_progress_notice(selection->options->progress,
				   "%s %s is incomplete: %s %s for another download, with its %s. "
				   "To publish it as it is, build with --allow-incomplete",
				   group->name, group->version, incomplete->files,
				   names->len == 1 ? "waits" : "wait", incomplete->missing);
}

/* A final release is above every candidate, and "rc2" is above "rc1". */
static int compare_maturity(const GsTask *a, const GsTask *b)
{
	const char *left = gs_source_summary_prerelease(a->source);
	const char *right = gs_source_summary_prerelease(b->source);

	return *left && *right ? gs_version_compare(left, right) : !*left - !*right;
}

static bool have_same_files(const GsTask *a, const GsTask *b)
{
	char left[GS_SHA256_SIZE];
	char right[GS_SHA256_SIZE];

	gs_source_summary_digest_files(a->source, left);
	gs_source_summary_digest_files(b->source, right);
	return g_str_equal(left, right);
}

static void note_loser(const GsSelection *selection, const Contender *beaten, const GsTask *winner)
{
	const GsTask *loser = beaten->task;
	g_autofree char *parts = gs_strings_join(beaten->lacked, ", ");
	const char *reason = *parts ? "the first lacks "
			     : compare_maturity(loser, winner) < 0
				     ? "the first is a release candidate"
				     : "differ";

	if (!beaten->lacked || have_same_files(loser, winner))
		return;

	const GsComponentSummary *component = loser->source->components->pdata[0];
	const char *first = gs_source_summary_name(loser->source);
	const char *second = gs_source_summary_name(winner->source);
	/* A file that was made again keeps its name, and `remove` then needs the digest. */
	g_autofree char *digest =
		g_str_equal(first, second)
			? g_strdup_printf(" (SHA-256 %s)", component->download->id)
			: NULL;

	gs_progress_notice(selection->options->progress,
			   "%s%s and %s are both %s %s, but %s%s; using %s", first,
			   digest ? digest : "", second, loser->group->name, loser->group->version,
			   reason, parts, digest ? "the second" : second);
}

static bool has_any(const Contender *contender, const GPtrArray *parts)
{
	gs_array_foreach (const char, part, parts)
		if (gs_strings_contain(contender->parts, part))
			return true;
	return false;
}

/* `loses_parts` tells whether `later` lacks a part of `kept`. */
static bool is_preferred(const Contender *later, const Contender *kept, bool loses_parts)
{
	int maturity = compare_maturity(later->task, kept->task);

	if (maturity != 0)
		return maturity > 0;
	return (!loses_parts && later->parts->len > kept->parts->len) ||
	       gs_source_summary_count_files(later->task->source) >=
		       gs_source_summary_count_files(kept->task->source);
}

/*
 * Returns the better of two contenders for one version. Hosts may have the files of `kept`. The
 * other is reported as incomplete only if insisting would make it win.
 */
GS_MUST_CHECK static Contender *choose(Contender *kept, Contender *later, GError **error)
{
	g_autoptr(GPtrArray) lacked = find_missing(later, kept->parts, error);

	if (!lacked)
		return NULL;

	bool loses_parts = has_any(kept, lacked);
	bool preferred = is_preferred(later, kept, loses_parts);

	if (!passes(kept) && passes(later)) {
		if (preferred)
			kept->lacked = g_ptr_array_ref(kept->missing);
		else
			kept->awaited = g_ptr_array_ref(kept->missing);
		return later;
	}
	if (!preferred) {
		later->lacked = g_steal_pointer(&lacked);
		return kept;
	}
	if (loses_parts && !later->is_insisted) {
		later->awaited = g_steal_pointer(&lacked);
		return kept;
	}
	kept->lacked = g_ptr_array_new();
	return later;
}

/* `earlier_parts` has what hosts may have of the group, and is brought up to this version. */
static void admit(GsSelection *selection, Contender *best, GPtrArray *earlier_parts)
{
	if (passes(best)) {
		g_ptr_array_set_size(earlier_parts, 0);
	} else {
		best->awaited = g_ptr_array_ref(best->missing);
		best->is_offered = lists(selection->options->offered, best->task);
		if (!best->is_offered && !selection->is_preview)
			return;
	}
	gs_array_foreach (const char, part, best->parts)
		gs_strings_add(earlier_parts, part);
	g_ptr_array_add(selection->chosen, best->task);
}

/* 1.01 and 1.1 are equal as versions, but are two groups. */
static int compare_tasks(const GsTask *a, const GsTask *b)
{
	int order = strcmp(a->group->name, b->group->name);

	order = order ? order : gs_version_compare(a->group->version, b->group->version);
	return order ? order : strcmp(a->group->version, b->group->version);
}

bool gs_selection_add(GsSelection *selection, GPtrArray *tasks, GError **error)
{
	g_autoptr(GPtrArray) contenders = gs_array_new(contender_free);
	g_autoptr(GPtrArray) earlier_parts = gs_array_new(g_free);
	Contender *best = NULL;
	/* The first contender for the version at hand. */
	size_t first = 0;

	gs_array_sort(tasks, (GCompareFunc)compare_tasks);
	gs_array_foreach (GsTask, task, tasks) {
		const GsTask *next = gs_array_at(tasks, contenders->len + 1);
		Contender *contender = contender_new(selection, task, earlier_parts, error);

		if (!contender)
			return false;
		g_ptr_array_add(contenders, contender);
		best = best ? choose(best, contender, error) : contender;
		if (!best)
			return false;
		if (next && compare_tasks(task, next) == 0)
			continue;
		for (; first < contenders->len; first++)
			note_loser(selection, contenders->pdata[first], best->task);
		admit(selection, g_steal_pointer(&best), earlier_parts);
		if (next && !g_str_equal(task->group->name, next->group->name))
			g_ptr_array_set_size(earlier_parts, 0);
	}
	gs_array_foreach (const Contender, contender, contenders)
		if (contender->awaited)
			report(selection, contender);
	return true;
}
