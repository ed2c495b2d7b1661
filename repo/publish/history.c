#include "repo/publish/history.h"

#include "repo/check/whole.h"
#include "repo/core/keys.h"
#include "repo/publish/merge.h"
#include "repo/publish/pool.h"
#include "repo/publish/publish.h"
#include "repo/publish/removal.h"

/* Returns the channel's current snapshot, and fails if it was never published. */
GS_MUST_CHECK static GsSnapshot *require_current(GsRepository *repository, GsChannel channel,
						 GError **error)
{
	unsigned number =
		gs_manifest_find_channel(gs_repository_manifest(repository), channel, error);

	if (!number)
		return NULL;
	return gs_records_snapshot(gs_repository_records(repository), number, error);
}

/* Takes ownership of `next`. */
GS_MUST_CHECK static GsPublishResult *publish(GsRepository *repository, GsSnapshot *next,
					      const GsSnapshot *original, GError **error)
{
	if (!gs_keys_check_expiry(repository, error)) {
		gs_snapshot_free(next);
		return NULL;
	}
	return gs_publish(repository, next, original, error);
}

GsPublishResult *gs_history_remove(GsRepository *repository, GsChannel channel, char **names,
				   bool takes_published, GError **error)
{
	const GsSnapshot *current = require_current(repository, channel, error);

	if (!current)
		return NULL;

	g_autoptr(GsSnapshot) next = gs_snapshot_new(current, channel, "remove");

	next->parent = current->number;
	if (!gs_removal_apply(repository, current, next, names, takes_published, error))
		return NULL;
	return publish(repository, g_steal_pointer(&next), NULL, error);
}

GsPublishResult *gs_history_restore(GsRepository *repository, GsChannel channel, char **names,
				    GError **error)
{
	const GsSnapshot *current = require_current(repository, channel, error);

	if (!current)
		return NULL;

	g_autoptr(GsSnapshot) next = gs_snapshot_new(current, channel, "remove --undo");

	next->parent = current->number;
	if (!gs_removal_undo(repository, current, next, names, error))
		return NULL;
	return publish(repository, g_steal_pointer(&next), NULL, error);
}

GsPublishResult *gs_history_rollback(GsRepository *repository, GsChannel channel,
				     const char *target, GError **error)
{
	const GsSnapshot *current = require_current(repository, channel, error);

	if (!current)
		return NULL;
	if (!target &&
	    !gs_manifest_has_snapshot(gs_repository_manifest(repository), current->parent)) {
		gs_fail(error, GS_ERROR_FAILED, "%s has no earlier state to go back to%s",
			gs_channel_names[channel],
			current->parent		? ": it was pruned"
			: channel == GS_TESTING ? "; name a snapshot, or stable"
						: "");
		return NULL;
	}
	unsigned number = current->parent;

	if (target)
		number = gs_manifest_find_snapshot(gs_repository_manifest(repository), target,
						   error);
	if (!number)
		return NULL;

	const GsSnapshot *original =
		gs_records_snapshot(gs_repository_records(repository), number, error);

	if (!original)
		return NULL;

	g_autofree char *action = g_strdup_printf("rollback to %u", number);
	GsSnapshot *next = gs_snapshot_new(original, channel, action);

	/* A second rollback goes further back, and never over to the other channel. */
	next->parent = original->channel == channel ? original->parent : current->number;
	return publish(repository, next, original, error);
}

GsPublishResult *gs_history_promote(GsRepository *repository, GError **error)
{
	GsSnapshot *testing = require_current(repository, GS_TESTING, error);
	GsSnapshot *stable;
	const GsSnapshot *original;

	if (!testing || !gs_repository_current_snapshot(repository, GS_STABLE, &stable, error) ||
	    !gs_keys_check_expiry(repository, error) ||
	    !gs_whole_check_promotion(repository, testing, error))
		return NULL;

	g_autofree char *action = g_strdup_printf("promote %u", testing->number);
	GsSnapshot *next = gs_merge(repository, GS_STABLE, action, &original, error);

	if (!next)
		return NULL;
	next->parent = gs_repository_manifest(repository)->channels[GS_STABLE];
	if (original != testing)
		gs_progress_notice(gs_repository_progress(repository),
				   "stable keeps its own changes, which testing has not taken in");

	g_autoptr(GsSnapshot) upgrade =
		original ? gs_pool_upgrade_for(repository, stable, original) : NULL;
	g_autoptr(GsPublishResult) result = gs_publish_prepare(repository, next, upgrade, error);

	if (!result)
		return NULL;
	/* Whatever differs between the channels from now on is a change of stable's. */
	gs_snapshot_free(testing->base);
	testing->base = gs_snapshot_new_base(testing, result->snapshot);
	if (!gs_publish_save(repository, testing, error) || !gs_publish_commit(repository, error))
		return NULL;
	return g_steal_pointer(&result);
}

bool gs_history_name(GsRepository *repository, const char *name, unsigned snapshot, GError **error)
{
	unsigned named = gs_manifest_named(gs_repository_manifest(repository), name);

	if (!gs_snapshot_name_is_valid(name))
		return gs_fail(
			error, GS_ERROR_USAGE,
			"\"%s\" cannot name a snapshot: use up to 64 letters, digits and . _ -, "
			"starting with a letter or digit, and neither a number nor a channel",
			name);
	if (!snapshot && !named)
		return gs_fail(error, GS_ERROR_FAILED, "no snapshot is called %s", name);
	if (snapshot && named && named != snapshot)
		return gs_fail(
			error, GS_ERROR_FAILED,
			"%s already names snapshot %u, which clients may have pinned; free the "
			"name with --delete",
			name, named);
	if (named == snapshot)
		return true;
	gs_manifest_set_name(gs_repository_next_manifest(repository), name, snapshot);
	return gs_keys_check_expiry(repository, error) && gs_publish_commit(repository, error);
}
