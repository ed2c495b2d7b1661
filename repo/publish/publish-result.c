#include "repo/publish/publish-result.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"

static GPtrArray *labels_not_in(const GsSnapshot *snapshot, const GsSnapshot *other)
{
	g_autoptr(GPtrArray) builds = gs_snapshot_builds_not_in(snapshot, other);
	GPtrArray *labels = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, builds)
		g_ptr_array_add(labels, g_strdup(build->label));
	return labels;
}

GsPublishResult *gs_publish_result_new(const GsRepository *repository, const GsSnapshot *current,
				       const GsSnapshot *next)
{
	GsPublishResult *result = g_new(GsPublishResult, 1);

	*result = (GsPublishResult){
		.channel = next->channel,
		.added = labels_not_in(next, current),
		.removed = labels_not_in(current, next),
		.stacks = gs_snapshot_offers(next, "stack"),
		.drivers = gs_snapshot_offers(next, "driver"),
		.fingerprint = g_strdup(gs_keys_signing(repository)),
	};
	result->changed = !current || result->added->len > 0 || result->removed->len > 0;
	result->snapshot = result->changed ? gs_repository_records(repository)->last_snapshot + 1
					   : current->number;
	return result;
}

void gs_publish_result_free(GsPublishResult *result)
{
	if (!result)
		return;
	g_ptr_array_unref(result->added);
	g_ptr_array_unref(result->removed);
	g_ptr_array_unref(result->stacks);
	g_ptr_array_unref(result->drivers);
	g_free(result->fingerprint);
	g_free(result);
}
