#include "repo/publish/history.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/check/whole.h"
#include "repo/core/keys.h"
#include "repo/publish/merge.h"
#include "repo/publish/own-packages.h"
#include "repo/publish/publish.h"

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

/* `wanted` is a group or a package, alone or with "=VERSION" or "=VERSION-RELEASE". */
static bool has_name_and_version(const GsBuild *build, const char *wanted)
{
	g_auto(GStrv) parts = g_strsplit(wanted, "=", 2);
	const char *version = parts[0] ? parts[1] : NULL;
	const char *with_release = strchr(build->label, ' ') + 1;
	bool has_name = g_strcmp0(build->name, parts[0]) == 0;

	gs_array_foreach (const GsBuiltPackage, package, build->packages)
		has_name |= g_strcmp0(package->name, parts[0]) == 0;
	return has_name && (!version || g_str_equal(version, build->version) ||
			    g_str_equal(version, with_release));
}

/* A stack is planned for each toolkit, so a stack's name selects its toolkit's build instead. */
static bool matches(const GPtrArray *builds, const GsBuild *build, const char *wanted)
{
	if (gs_build_is_stack(build))
		return false;
	gs_array_foreach (const GsBuild, stack, gs_build_is_toolkit(build) ? builds : NULL)
		if (gs_build_is_stack(stack) && g_str_equal(stack->version, build->version) &&
		    has_name_and_version(stack, wanted))
			return true;
	return has_name_and_version(build, wanted);
}

/* Tells whether a build that is not among `removed` was made from the download. */
static bool is_needed(const GsSnapshot *current, const GPtrArray *removed, const char *download)
{
	gs_array_foreach (GsBuild, build, current->builds)
		if (!gs_build_is_derived(build) && gs_strings_contain(build->downloads, download) &&
		    !g_ptr_array_find((GPtrArray *)removed, build, NULL))
			return true;
	return false;
}

/* A download that waits for another has no package, so it goes by its name or SHA-256. */
static bool remove_waiting(GsRepository *repository, const GsSnapshot *current, const char *name,
			   GsSnapshot *next)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	bool found = false;

	gs_array_foreach (const char, download, current->downloads) {
		if (is_needed(current, none, download))
			continue;

		g_autoptr(GsListing) listing =
			gs_store_load_listing(gs_repository_store(repository), download, NULL);

		if (g_str_equal(download, name) ||
		    (listing && g_str_equal(gs_listing_name(listing), gs_path_name(name)))) {
			gs_strings_remove(next->downloads, download);
			found = true;
		}
	}
	return found;
}

GS_MUST_CHECK static bool find_builds_to_remove(const GsSnapshot *current, const char *name,
						GPtrArray *removed, GError **error)
{
	size_t before = removed->len;

	gs_array_foreach (GsBuild, build, current->builds) {
		if (!matches(current->builds, build, name))
			continue;
		if (gs_build_is_own(build))
			return gs_fail(error, GS_ERROR_FAILED, "clients cannot do without %s",
				       name);
		g_ptr_array_add(removed, build);
	}
	return removed->len > before ||
	       gs_fail(error, GS_ERROR_FAILED,
		       "%s has no \"%s\"; `gpu-stack list` shows what it has",
		       gs_channel_names[current->channel], name);
}

GsPublishResult *gs_history_remove(GsRepository *repository, GsChannel channel, char **names,
				   GError **error)
{
	const GsSnapshot *current = require_current(repository, channel, error);
	g_autoptr(GPtrArray) removed = g_ptr_array_new();

	if (!current)
		return NULL;

	g_autoptr(GsSnapshot) next = gs_snapshot_new(current, channel, "remove");

	next->parent = current->number;
	for (; *names; names++)
		if (!remove_waiting(repository, current, *names, next) &&
		    !find_builds_to_remove(current, *names, removed, error))
			return NULL;
	gs_array_foreach (const GsBuild, build, removed) {
		g_autofree char *group = gs_build_group(build);

		gs_strings_add(next->withdrawn, group);
		gs_array_foreach (const char, download, build->downloads)
			if (!is_needed(current, removed, download))
				gs_strings_remove(next->downloads, download);
	}
	return publish(repository, g_steal_pointer(&next), NULL, error);
}

GS_MUST_CHECK static bool restore(GsRepository *repository, const GsSnapshot *current,
				  GsSnapshot *next, const char *name, GError **error)
{
	const GPtrArray *builds = gs_repository_records(repository)->builds;
	bool found = false;

	for (size_t i = builds->len; i-- > 0;) {
		const GsBuild *build = builds->pdata[i];
		g_autofree char *group = gs_build_group(build);

		if (!matches(builds, build, name) || !gs_strings_remove(next->withdrawn, group))
			continue;
		found = true;

		/* The group's latest build may be the other channel's, from another download. */
		const GsDroppedBuild *dropped = g_hash_table_lookup(current->dropped, group);

		if (dropped)
			build = dropped->build;
		gs_array_foreach (const char, download, build->downloads) {
			if (!gs_store_has_listing(gs_repository_store(repository), download))
				return gs_fail(error, GS_ERROR_FAILED,
					       "%s was pruned; build from its download again",
					       group);
			gs_strings_add(next->downloads, download);
		}
	}
	return found || gs_fail(error, GS_ERROR_FAILED, "\"%s\" was not removed from %s", name,
				gs_channel_names[next->channel]);
}

GsPublishResult *gs_history_restore(GsRepository *repository, GsChannel channel, char **names,
				    GError **error)
{
	const GsSnapshot *current = require_current(repository, channel, error);

	if (!current)
		return NULL;

	g_autoptr(GsSnapshot) next = gs_snapshot_new(current, channel, "remove --undo");

	next->parent = current->number;
	for (; *names; names++)
		if (!restore(repository, current, next, *names, error))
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
			gs_channel_names[channel], current->parent ? ": it was pruned" : "");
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
	const GsSnapshot *original;

	if (!testing || !gs_keys_check_expiry(repository, error) ||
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

	g_autoptr(GsPublishResult) result = gs_publish_prepare(repository, next, original, error);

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
