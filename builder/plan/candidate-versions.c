#include "builder/plan/candidate-versions.h"

#include "builder/base/array.h"
#include "builder/recipe/prerelease.h"

/* Returns the "1.0" of "1.0rc3" or "1.0.rc3", and points *mark at the rest; or returns NULL. */
static char *final_version(const GsRecipe *product, const char *version, const char **mark)
{
	int start;

	if (strchr(version, '~') || !strpbrk(version, G_CSET_a_2_z G_CSET_A_2_Z))
		return NULL;

	g_autofree char *found = gs_prerelease_find(product, version, &start);

	if (!found || start == 0)
		return NULL;
	*mark = version + start;
	return g_strndup(version, start - (strchr(".+", version[start - 1]) != NULL));
}

static bool has_version(const GPtrArray *tasks, const char *name, const char *version)
{
	gs_array_foreach (const GsTask, task, tasks)
		if (g_str_equal(task->group->name, name) &&
		    g_str_equal(task->group->version, version))
			return true;
	return false;
}

static bool offers_candidate_without_tilde(const GPtrArray *offered, const GsTask *task,
					   const char *final)
{
	g_autofree char *prefix = g_strconcat(task->group->name, "=", NULL);
	const char *mark;

	gs_array_foreach (const char, group, offered) {
		g_autofree char *other =
			g_str_has_prefix(group, prefix)
				? final_version(task->job.product, group + strlen(prefix), &mark)
				: NULL;

		if (g_strcmp0(other, final) == 0)
			return true;
	}
	return false;
}

void gs_candidate_versions_lower(const GPtrArray *tasks, const GPtrArray *offered)
{
	gs_array_foreach (const GsTask, task, tasks) {
		GsGroup *group = task->group;
		const char *mark;
		g_autofree char *final = final_version(task->job.product, group->version, &mark);

		/* Hosts that have 1.0rc3 would not take 1.0~rc4, so that form stays until 1.0. */
		if (!final || (offers_candidate_without_tilde(offered, task, final) &&
			       !has_version(tasks, group->name, final)))
			continue;

		char *lowered = g_strconcat(final, "~", mark, NULL);

		g_free(group->version);
		group->version = lowered;
	}
}
