#include "repo/publish/removal.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/plan/synced.h"
#include "repo/core/planning.h"
#include "repo/publish/own-packages.h"

#define PIN_ADVICE "To go back to the release before, name that one in full in the lab's file"

/* An argument: a group or a package, then maybe an architecture, and "=VERSION[-RELEASE]". */
typedef struct {
	const char *text;
	char *name;
	/* This is NULL if any will do. */
	const char *version;
	bool has_architecture;
	GsArchitecture architecture;
} Wanted;

/* dpkg writes NAME:arm64, and rpm NAME.aarch64. */
static Wanted wanted_parse(const char *text)
{
	const char *equals = strchr(text, '=');
	Wanted wanted = { .text = text,
			  .name = g_strndup(text, strcspn(text, "=")),
			  .version = equals ? equals + 1 : NULL };
	char *separator = strrchr(wanted.name, strchr(wanted.name, ':') ? ':' : '.');

	wanted.has_architecture =
		separator && gs_architecture_parse(separator + 1, &wanted.architecture);
	if (wanted.has_architecture)
		*separator = '\0';
	return wanted;
}

static void wanted_clear(Wanted *wanted)
{
	g_free(wanted->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wanted, wanted_clear)

static bool has_name_and_version(const GsBuild *build, const Wanted *wanted)
{
	g_autofree char *name = gs_unqualified_name(build->name);
	const char *with_release = strchr(build->label, ' ') + 1;
	bool has_name = g_str_equal(name, wanted->name);

	gs_array_foreach (const GsBuiltPackage, package, build->packages)
		has_name |= g_str_equal(package->name, wanted->name);
	return has_name && (!wanted->version || g_str_equal(wanted->version, build->version) ||
			    g_str_equal(wanted->version, with_release));
}

/* A stack is planned for each toolkit, so a stack's name selects its toolkit's build instead. */
static bool matches(const GPtrArray *builds, const GsBuild *build, const Wanted *wanted)
{
	if (gs_build_is_stack(build))
		return false;
	if (wanted->has_architecture && !gs_build_serves(build, wanted->architecture))
		return false;
	gs_array_foreach (const GsBuild, stack, gs_build_is_toolkit(build) ? builds : NULL)
		if (gs_build_is_stack(stack) && stack->architecture == build->architecture &&
		    g_str_equal(stack->version, build->version) &&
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

/* A runfile stays for its driver. Without its patches it would then give an earlier toolkit. */
static bool stays_for_another_group(const GsSnapshot *current, const GPtrArray *removed,
				    const GsBuild *leaving)
{
	gs_array_foreach (GsBuild, build, current->builds)
		if (!gs_build_is_derived(build) && !g_str_equal(build->name, leaving->name) &&
		    gs_strings_share_any(build->downloads, leaving->downloads) &&
		    !g_ptr_array_find((GPtrArray *)removed, build, NULL))
			return true;
	return false;
}

/* Returns the ids of the channel's downloads that have this file name or SHA-256. */
static GPtrArray *find_downloads(GsRepository *repository, const GsSnapshot *current,
				 const char *name)
{
	GPtrArray *ids = g_ptr_array_new();

	gs_array_foreach (char, id, current->downloads) {
		g_autoptr(GsListing) listing =
			gs_store_load_listing_head(gs_repository_store(repository), id, NULL);

		if (g_str_equal(id, name) ||
		    (listing && g_str_equal(gs_listing_name(listing), gs_path_name(name))))
			g_ptr_array_add(ids, id);
	}
	return ids;
}

/* Returns a line for each, with its SHA-256 and the groups that it supplies. */
static char *describe_downloads(const GsSnapshot *current, const GPtrArray *ids)
{
	GString *text = g_string_new(NULL);

	gs_array_foreach (const char, id, ids) {
		g_string_append_printf(text, "\n%s", id);
		gs_array_foreach (const GsBuild, build, current->builds)
			if (!gs_build_is_derived(build) && gs_strings_contain(build->downloads, id))
				g_string_append_printf(text, " %s=%s", build->name, build->version);
	}
	return g_string_free(text, FALSE);
}

/* The channel is planned without it, so what a patch or a final release replaced comes back. */
GS_MUST_CHECK static bool remove_download(GsRepository *repository, const GsSnapshot *current,
					  const char *name, bool takes_published, GsSnapshot *next,
					  GError **error)
{
	g_autoptr(GPtrArray) ids = find_downloads(repository, current, name);
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	g_autofree char *list = describe_downloads(current, ids);
	const char *channel = gs_channel_names[current->channel];
	bool found = false;

	if (ids->len == 0)
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s has no \"%s\"; `gpu-stack list` shows what it has", channel,
			       name);
	if (takes_published && ids->len > 1)
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s has several downloads called %s; name one by its SHA-256:%s",
			       channel, name, list);
	gs_array_foreach (const char, id, ids) {
		if (!takes_published && is_needed(current, none, id))
			continue;
		gs_strings_remove(next->downloads, id);
		found = true;
	}
	return found || gs_fail(error, GS_ERROR_FAILED,
				"%s does not wait; name what it gave, or add --published to have "
				"%s planned without it:%s",
				name, channel, list);
}

/* Such a group would wait, and so leave the channel, which nobody asked for. */
GS_MUST_CHECK static bool require_whole(GsRepository *repository, const GsSnapshot *current,
					const GsSnapshot *next, GError **error)
{
	g_autoptr(GPtrArray) found =
		gs_planning_find_incomplete(repository, current, next, NULL, error);
	g_autoptr(GHashTable) offered = gs_snapshot_groups(current);

	gs_array_foreach (const GsIncomplete, incomplete, found) {
		const GsBuild *build = g_hash_table_lookup(offered, incomplete->group);

		if (build && !gs_strings_contain_all(next->downloads, build->downloads))
			return gs_fail(error, GS_ERROR_FAILED,
				       "nothing was removed: %s would then lack %s; to take it "
				       "out, name it",
				       incomplete->group, incomplete->missing);
	}
	return found != NULL;
}

static void note_architectures(const GsRepository *repository, const Wanted *wanted,
			       const GPtrArray *builds)
{
	GsArchitectureSet set = gs_builds_architectures(builds);
	g_autofree char *names = gs_architecture_set_text(set, " and ");

	if (gs_architecture_set_count(set) > 1)
		gs_progress_notice(
			gs_repository_progress(repository),
			"%s means the packages for %s; to name one architecture's, write %s:%s%s",
			wanted->text, names, wanted->name,
			gs_architectures[gs_architecture_set_next(set, 0)].deb,
			wanted->text + strlen(wanted->name));
}

GS_MUST_CHECK static bool find_builds_to_remove(const GsRepository *repository,
						const GsSnapshot *current, const char *name,
						GPtrArray *removed, GError **error)
{
	g_auto(Wanted) wanted = wanted_parse(name);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	gs_array_foreach (GsBuild, build, current->builds) {
		if (!matches(current->builds, build, &wanted))
			continue;
		if (gs_build_is_own(build))
			return gs_fail(error, GS_ERROR_FAILED, "clients cannot do without %s",
				       name);
		if (wanted.has_architecture && gs_build_is_for_all(build))
			return gs_fail(error, GS_ERROR_FAILED,
				       "%s is for all architectures, and cannot leave one alone; "
				       "name it without one",
				       build->label);
		g_ptr_array_add(found, build);
	}
	note_architectures(repository, &wanted, found);
	g_ptr_array_extend(removed, found, NULL, NULL);
	return true;
}

bool gs_removal_apply(GsRepository *repository, const GsSnapshot *current, GsSnapshot *next,
		      char **names, bool takes_published, GError **error)
{
	g_autoptr(GPtrArray) removed = g_ptr_array_new(), files = g_ptr_array_new();

	for (; *names; names++) {
		size_t before = removed->len;

		if (!find_builds_to_remove(repository, current, *names, removed, error))
			return false;
		if (removed->len > before)
			continue;
		if (!remove_download(repository, current, *names, takes_published, next, error))
			return false;
		g_ptr_array_add(files, *names);
	}
	gs_array_foreach (const GsBuild, build, removed) {
		g_autofree char *group = gs_build_group(build);

		gs_strings_add(next->withdrawn, group);
		if (build->downloads->len > 0 &&
		    gs_synced_has(current->synced, build->downloads->pdata[0]))
			gs_progress_notice(
				gs_repository_progress(repository),
				"`sync` puts nothing in the place of %s. %s", group,
				gs_build_is_named_by_version(build)
					? PIN_ADVICE
					: "It stays out until `gpu-stack remove --undo`");
		if (stays_for_another_group(current, removed, build))
			continue;
		gs_array_foreach (const char, download, build->downloads)
			if (!is_needed(current, removed, download))
				gs_strings_remove(next->downloads, download);
	}
	if (takes_published && !require_whole(repository, current, next, error))
		return false;
	gs_array_foreach (const char, name, files)
		gs_progress_notice(
			gs_repository_progress(repository), "the download %s %s %s", name,
			gs_repository_options(repository)->dry_run ? "would leave" : "leaves",
			gs_channel_names[current->channel]);
	return true;
}

GS_MUST_CHECK static bool add_downloads_of(GsRepository *repository, const GsBuild *build,
					   GsSnapshot *next, GError **error)
{
	gs_array_foreach (const char, download, build->downloads) {
		if (!gs_store_has_listing(gs_repository_store(repository), download))
			return gs_fail(error, GS_ERROR_FAILED,
				       "%s=%s was pruned; build from its download again",
				       build->name, build->version);
		gs_strings_add(next->downloads, download);
	}
	return true;
}

/* Returns, for each architecture, what the channel last lost of this name, as by a rollback. */
static GPtrArray *find_last_dropped(const GPtrArray *builds, const GsSnapshot *current,
				    const Wanted *wanted)
{
	const GsDroppedBuild *last[GS_ARCHITECTURE_COUNT] = { 0 };
	GPtrArray *found = g_ptr_array_new();
	unsigned latest = 0;

	gs_array_foreach (const GsBuild, build, builds) {
		g_autofree char *group = gs_build_group(build);
		const GsDroppedBuild *dropped = g_hash_table_lookup(current->dropped, group);

		if (dropped && !gs_build_is_own(build) && matches(builds, build, wanted) &&
		    dropped->snapshot >= latest) {
			last[build->architecture] = dropped;
			latest = dropped->snapshot;
		}
	}
	gs_architecture_foreach (each)
		if (last[each] && last[each]->snapshot == latest &&
		    !gs_strings_contain_all(current->downloads, last[each]->build->downloads))
			g_ptr_array_add(found, (GsBuild *)last[each]->build);
	return found;
}

/* Ends the withdrawal of the groups that have this name, and returns a build of each. */
static GPtrArray *take_withdrawn(const GPtrArray *builds, const GsSnapshot *current,
				 GsSnapshot *next, const Wanted *wanted)
{
	GPtrArray *found = g_ptr_array_new();

	for (size_t i = builds->len; i-- > 0;) {
		const GsBuild *build = builds->pdata[i];
		g_autofree char *group = gs_build_group(build);

		if (!matches(builds, build, wanted) || !gs_strings_remove(next->withdrawn, group))
			continue;

		/* The group's latest build may be the other channel's, from another download. */
		const GsDroppedBuild *dropped = g_hash_table_lookup(current->dropped, group);

		g_ptr_array_add(found, (GsBuild *)(dropped ? dropped->build : build));
	}
	return found;
}

GS_MUST_CHECK static bool restore(GsRepository *repository, const GsSnapshot *current,
				  GsSnapshot *next, const char *name, GError **error)
{
	const GPtrArray *builds = gs_repository_records(repository)->builds;
	g_auto(Wanted) wanted = wanted_parse(name);
	g_autoptr(GPtrArray) found = take_withdrawn(builds, current, next, &wanted);

	if (found->len == 0)
		g_ptr_array_extend_and_steal(found, find_last_dropped(builds, current, &wanted));
	if (found->len == 0)
		return gs_fail(error, GS_ERROR_FAILED,
			       "\"%s\" was not removed from %s; a download comes back with "
			       "`gpu-stack build`",
			       name, gs_channel_names[next->channel]);
	note_architectures(repository, &wanted, found);
	gs_array_foreach (const GsBuild, build, found)
		if (!add_downloads_of(repository, build, next, error))
			return false;
	return true;
}

bool gs_removal_undo(GsRepository *repository, const GsSnapshot *current, GsSnapshot *next,
		     char **names, GError **error)
{
	for (; *names; names++)
		if (!restore(repository, current, next, *names, error))
			return false;
	return true;
}
