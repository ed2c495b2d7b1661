#include "repo/publish/history.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"
#include "repo/publish/publish.h"

static GsSnapshot *shown_in(GsRepository *repository, GsChannel channel, GError **error)
{
	unsigned number = gs_manifest_find_channel(repository->published, channel, error);

	return number ? gs_records_snapshot(repository->records, number, error) : NULL;
}

/* Takes the draft. */
static GsOutcome *publish(GsRepository *repository, GsSnapshot *draft, const GsSnapshot *original,
			  GError **error)
{
	if (!gs_keys_check_expiry(repository, error)) {
		gs_snapshot_free(draft);
		return NULL;
	}
	g_autoptr(GsOutcome) outcome = gs_publish_draft(repository, draft, original, error);

	return outcome && gs_publish_commit(repository, error) ? g_steal_pointer(&outcome) : NULL;
}

static bool is_called(const GsBuild *build, const char *wanted)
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

static bool is_stack(const GsBuild *build)
{
	return g_str_equal(build->product, "stack");
}

/* A stack is made for each toolkit, so it is the toolkit that comes and goes. */
static bool answers_to(const GPtrArray *builds, const GsBuild *build, const char *wanted)
{
	if (is_stack(build))
		return false;
	gs_array_foreach (const GsBuild, stack,
			  g_str_equal(build->product, "toolkit") ? builds : NULL)
		if (is_stack(stack) && g_str_equal(stack->version, build->version) &&
		    is_called(stack, wanted))
			return true;
	return is_called(build, wanted);
}

static bool is_needed(const GsSnapshot *shown, const GPtrArray *leaving, const char *download)
{
	gs_array_foreach (GsBuild, build, shown->builds)
		if (!is_stack(build) && gs_strings_contain(build->downloads, download) &&
		    !g_ptr_array_find((GPtrArray *)leaving, build, NULL))
			return true;
	return false;
}

/* A download that waits for another has no package, so it goes by its file's name. */
static bool remove_waiting(GsRepository *repository, const GsSnapshot *shown, const char *name,
			   GsSnapshot *draft)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	bool found = false;

	gs_array_foreach (const char, download, shown->downloads) {
		if (is_needed(shown, none, download))
			continue;

		g_autoptr(GsListing) listing =
			gs_store_load_listing(gs_repository_store(repository), download, NULL);

		if (listing && g_str_equal(gs_listing_name(listing), gs_path_name(name))) {
			gs_strings_remove(draft->downloads, download);
			found = true;
		}
	}
	return found;
}

static bool find_leaving(const GsSnapshot *shown, const char *name, GPtrArray *leaving,
			 GError **error)
{
	size_t before = leaving->len;

	gs_array_foreach (GsBuild, build, shown->builds) {
		if (!answers_to(shown->builds, build, name))
			continue;
		if (gs_build_is_upkeep(build))
			return gs_fail(error, GS_ERROR_FAILED, "clients cannot do without %s",
				       name);
		g_ptr_array_add(leaving, build);
	}
	return leaving->len > before ||
	       gs_fail(error, GS_ERROR_FAILED,
		       "%s has no \"%s\"; `gpu-stack list` shows what it has",
		       gs_channel_names[shown->channel], name);
}

GsOutcome *gs_history_remove(GsRepository *repository, GsChannel channel, char **names,
			     GError **error)
{
	const GsSnapshot *shown = shown_in(repository, channel, error);
	g_autoptr(GPtrArray) leaving = g_ptr_array_new();

	if (!shown)
		return NULL;

	g_autoptr(GsSnapshot) draft = gs_snapshot_new(shown, channel, "remove");

	draft->parent = shown->number;
	for (; *names; names++)
		if (!remove_waiting(repository, shown, *names, draft) &&
		    !find_leaving(shown, *names, leaving, error))
			return NULL;
	gs_array_foreach (const GsBuild, build, leaving) {
		g_autofree char *group = gs_build_group(build);

		gs_strings_add(draft->withdrawn, group);
		gs_array_foreach (const char, download, build->downloads)
			if (!is_needed(shown, leaving, download))
				gs_strings_remove(draft->downloads, download);
	}
	return publish(repository, g_steal_pointer(&draft), NULL, error);
}

static bool restore(GsRepository *repository, GsSnapshot *draft, const char *name, GError **error)
{
	const GPtrArray *builds = repository->records->builds;
	bool found = false;

	for (size_t i = builds->len; i-- > 0;) {
		const GsBuild *build = builds->pdata[i];
		g_autofree char *group = gs_build_group(build);

		if (!answers_to(builds, build, name) || !gs_strings_remove(draft->withdrawn, group))
			continue;
		found = true;
		gs_array_foreach (const char, download, build->downloads) {
			if (!gs_store_has_listing(gs_repository_store(repository), download))
				return gs_fail(error, GS_ERROR_FAILED,
					       "%s was pruned; build from its download again",
					       group);
			gs_strings_add(draft->downloads, download);
		}
	}
	return found || gs_fail(error, GS_ERROR_FAILED, "\"%s\" was not removed from %s", name,
				gs_channel_names[draft->channel]);
}

GsOutcome *gs_history_restore(GsRepository *repository, GsChannel channel, char **names,
			      GError **error)
{
	const GsSnapshot *shown = shown_in(repository, channel, error);

	if (!shown)
		return NULL;

	g_autoptr(GsSnapshot) draft = gs_snapshot_new(shown, channel, "remove --undo");

	draft->parent = shown->number;
	for (; *names; names++)
		if (!restore(repository, draft, *names, error))
			return NULL;
	return publish(repository, g_steal_pointer(&draft), NULL, error);
}

GsOutcome *gs_history_rollback(GsRepository *repository, GsChannel channel, const char *target,
			       GError **error)
{
	const GsSnapshot *shown = shown_in(repository, channel, error);

	if (!shown)
		return NULL;
	if (!target && !gs_manifest_has_snapshot(repository->published, shown->parent)) {
		gs_fail(error, GS_ERROR_FAILED, "%s has no earlier state to go back to%s",
			gs_channel_names[channel], shown->parent ? ": it was pruned" : "");
		return NULL;
	}
	unsigned number = target ? gs_manifest_find_snapshot(repository->published, target, error)
				 : shown->parent;
	const GsSnapshot *original =
		number ? gs_records_snapshot(repository->records, number, error) : NULL;

	if (!original)
		return NULL;

	g_autofree char *action = g_strdup_printf("rollback to %u", number);
	GsSnapshot *draft = gs_snapshot_new(original, channel, action);

	/* A second rollback goes further back, and never over to the other channel. */
	draft->parent = original->channel == channel ? original->parent : shown->number;
	return publish(repository, draft, original, error);
}

GsOutcome *gs_history_promote(GsRepository *repository, GError **error)
{
	const GsSnapshot *testing = shown_in(repository, GS_TESTING, error);

	if (!testing)
		return NULL;

	g_autofree char *action = g_strdup_printf("promote %u", testing->number);
	g_autoptr(GsSnapshot) draft = gs_snapshot_new(testing, GS_STABLE, action);

	draft->parent = repository->published->channels[GS_STABLE];
	if (!gs_publish_catch_up(repository, draft, testing, error))
		return NULL;

	bool is_as_tested = draft->downloads->len == testing->downloads->len;

	if (!is_as_tested)
		gs_report_notice(repository->options.reporter,
				 "stable keeps what it gained after testing was last published");
	return publish(repository, g_steal_pointer(&draft), is_as_tested ? testing : NULL, error);
}

bool gs_history_name(GsRepository *repository, const char *name, unsigned snapshot, GError **error)
{
	unsigned present = gs_manifest_named(repository->published, name);

	if (!gs_snapshot_name_is_valid(name))
		return gs_fail(
			error, GS_ERROR_USAGE,
			"\"%s\" cannot name a snapshot: use up to 64 letters, digits and . _ -, "
			"starting with a letter or digit, and neither a number nor a channel",
			name);
	if (!snapshot && !present)
		return gs_fail(error, GS_ERROR_FAILED, "no snapshot is called %s", name);
	if (snapshot && present && present != snapshot)
		return gs_fail(
			error, GS_ERROR_FAILED,
			"%s already names snapshot %u, which clients may have pinned; free the "
			"name with --delete",
			name, present);
	if (present == snapshot)
		return true;
	gs_manifest_set_name(repository->manifest, name, snapshot);
	return gs_keys_check_expiry(repository, error) && gs_publish_commit(repository, error);
}
