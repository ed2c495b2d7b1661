#include "builder/plan/waiting.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

/* Returns the words of the rule, with the group qualified by the task's own architecture. */
static GPtrArray *needed_by(const GsTask *task, const char *rule)
{
	GPtrArray *words = gs_text_words(rule);

	if (words->len == 0)
		return words;

	g_autofree char *group = words->pdata[0];
	g_autofree char *name = g_strndup(group, strcspn(group, "="));
	g_autofree char *qualified = gs_qualified_name(name, task->group->architecture);

	words->pdata[0] = g_strconcat(qualified, group + strlen(name), NULL);
	return words;
}

/* `needed` is the words "GROUP=VERSION" and perhaps a part. */
static bool is_chosen(const GsSelection *selection, const GPtrArray *needed)
{
	const char *part = gs_array_at(needed, 1);

	gs_array_foreach (const GsTask, task, selection->chosen) {
		g_autofree char *group = gs_task_group(task);

		if (g_strcmp0(group, gs_array_at(needed, 0)) != 0)
			continue;

		g_autoptr(GPtrArray) parts = gs_source_summary_parts(task->source);

		return !part || gs_strings_contain(parts, part);
	}
	return false;
}

bool gs_hold_back_waiting(GsSelection *selection, GError **error)
{
	const GsPlanOptions *options = selection->options;
	g_autoptr(GPtrArray) told = gs_array_new(g_free);

	for (size_t i = selection->chosen->len; !selection->is_preview && i-- > 0;) {
		const GsTask *task = selection->chosen->pdata[i];
		const GsYaml *built_from = gs_yaml_get(task->job.product->root, "built-from");
		const GsYaml *rule =
			built_from ? built_from : gs_yaml_get(task->job.product->root, "waits-for");

		if (!rule)
			continue;

		g_autofree char *text = gs_product_expand(&task->job, rule, error);

		if (!text)
			return false;

		g_autoptr(GPtrArray) needed = needed_by(task, text);

		if (is_chosen(selection, needed))
			continue;

		g_autofree char *what = gs_strings_join(needed, " with ");
		const char *name = gs_source_summary_name(task->source);

		if (built_from && options->added &&
		    gs_strings_share_any(task->group->downloads, options->added))
			return gs_fail(
				error, GS_ERROR_BAD_INPUT,
				"%s was built from %s, which the channel does not offer; add "
				"that first, name the channel that has it with --channel, or leave "
				"this file out",
				name, what);
		if (!gs_strings_contain(told, name))
			gs_progress_notice(
				options->progress,
				"%s needs %s, which is missing; it is published when that arrives",
				name, what);
		gs_strings_add(told, name);
		g_ptr_array_remove_index(selection->chosen, i);
	}
	return true;
}
