#include "repo/publish/reissue.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/publish/own-packages.h"
#include "repo/publish/prune.h"
#include "repo/publish/publish.h"

/* The repository's own packages are planned in any case. */
static bool needs_planning(const GsSnapshot *snapshot)
{
	gs_array_foreach (const GsBuild, build, snapshot->builds)
		if (build->superseded && !gs_build_is_own(build))
			return true;
	return false;
}

GPtrArray *gs_reissue_prepare(GsRepository *repository, const char *action, GError **error)
{
	g_autoptr(GPtrArray) results = gs_array_new(gs_publish_result_free);

	if (!gs_keys_check_expiry(repository, error))
		return NULL;
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		GsSnapshot *current;

		if (!gs_repository_current_snapshot(repository, channel, &current, error))
			return NULL;
		if (!current)
			continue;

		GsSnapshot *next = gs_snapshot_new(current, channel, action);

		next->parent = current->parent;

		GsPublishResult *result = gs_publish_prepare(
			repository, next, needs_planning(current) ? NULL : current, error);

		if (!result)
			return NULL;
		g_ptr_array_add(results, result);
	}
	return g_steal_pointer(&results);
}

/* A name never moves, and a client may have pinned it. */
GS_MUST_CHECK static bool delete_names(GsManifest *manifest, GHashTable *deleted, bool may_delete,
				       GError **error)
{
	g_autoptr(GPtrArray) names = gs_array_new(g_free);

	gs_array_foreach (const GsSnapshotName, name, manifest->names)
		if (g_hash_table_contains(deleted, GUINT_TO_POINTER(name->snapshot)))
			gs_strings_add(names, name->name);

	g_autofree char *joined = gs_strings_join(names, ", ");

	if (names->len > 0 && !may_delete)
		return gs_fail(error, GS_ERROR_FAILED,
			       "nothing was changed: named snapshots would have to go (%s); move "
			       "the clients that pin them, and add --delete-names",
			       joined);
	gs_array_foreach (const char, name, names)
		gs_manifest_set_name(manifest, name, 0);
	return true;
}

static void note_deleted(const GsRepository *repository, GHashTable *deleted)
{
	g_autoptr(GArray) numbers = gs_manifest_snapshots(gs_repository_manifest(repository));
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < numbers->len; i++) {
		unsigned number = g_array_index(numbers, unsigned, i);

		if (g_hash_table_contains(deleted, GUINT_TO_POINTER(number)))
			g_string_append_printf(text, " %u", number);
	}
	if (text->len > 0)
		gs_progress_notice(gs_repository_progress(repository), "these snapshots go:%s",
				   text->str);
}

GPtrArray *gs_reissue(GsRepository *repository, const char *action, GHashTable *deleted,
		      bool deletes_names, GError **error)
{
	if (!delete_names(gs_repository_next_manifest(repository), deleted, deletes_names, error))
		return NULL;
	note_deleted(repository, deleted);
	/* A channel whose builds all stayed the same would keep its snapshot. */
	gs_array_foreach (GsBuild, build, gs_repository_records(repository)->builds)
		build->superseded |= g_str_equal(build->product, "catalog");

	g_autoptr(GPtrArray) results = gs_reissue_prepare(repository, action, error);

	if (!results || !gs_prune_snapshots(repository, deleted, error) ||
	    !gs_publish_commit(repository, error))
		return NULL;
	return g_steal_pointer(&results);
}
