#include "repo/sync/sync.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "builder/plan/synced.h"
#include "repo/core/keys.h"
#include "repo/index/as-is-reader.h"
#include "repo/publish/add-downloads.h"
#include "repo/sync/by-hand.h"
#include "repo/sync/driver-notices.h"
#include "repo/sync/incoming.h"
#include "repo/sync/offers.h"
#include "repo/sync/resolve.h"

void gs_sync_clear(GsSync *sync)
{
	g_clear_pointer(&sync->missing, g_ptr_array_unref);
	g_clear_pointer(&sync->downloads, g_ptr_array_unref);
	gs_stat_cache_free(sync->scanner.stat_cache);
	g_clear_pointer(&sync->requirements, g_ptr_array_unref);
	gs_lock_file_free(sync->lock);
	gs_lock_file_free(sync->earlier_lock);
	gs_sources_free(sync->sources);
}

/* An empty folder is more likely a mount that failed than a wish to withdraw all that it held. */
GS_MUST_CHECK static bool read_paths(GsSync *sync, const GsYaml *paths, const GsScanner *scanner,
				     GError **error)
{
	if (!gs_yaml_item(paths, 0))
		return true;

	g_autoptr(GsScan) scan = gs_scan_new(scanner, error);

	if (!scan)
		return false;
	gs_yaml_foreach (item, paths) {
		g_autofree char *path = gs_lab_file_path(sync->lab, item);

		gs_scan_read_ahead(scan, path);
	}
	gs_yaml_foreach (item, paths) {
		g_autofree char *path = gs_lab_file_path(sync->lab, item);
		GPtrArray *found = gs_scan_collect(scan, (char *[]){ path, NULL }, error);

		if (!found)
			return gs_fail_in(error, "%s:%u", item->origin, item->line);

		g_autoptr(GPtrArray) ids = gs_downloads_ids(found);

		g_ptr_array_extend_and_steal(sync->downloads, found);
		if (ids->len == 0)
			return gs_yaml_fail(item, error, "%s holds no download", path);
	}
	sync->file_count = sync->downloads->len;
	return true;
}

GS_MUST_CHECK static bool read_files(GsSync *sync, GError **error)
{
	GsScanner as_is = sync->scanner;

	as_is.import_as_is = gs_as_is_import;
	return read_paths(sync, gs_lab_file_files(sync->lab), &sync->scanner, error) &&
	       read_paths(sync, gs_lab_file_as_is(sync->lab), &as_is, error);
}

bool gs_sync_find_current(const GsSync *sync, GsSnapshot **snapshot, GError **error)
{
	return gs_repository_current_snapshot(sync->repository, sync->channel, snapshot, error) &&
	       (*snapshot ||
		gs_repository_current_snapshot(sync->repository, GS_STABLE, snapshot, error));
}

/* A release that only the other architecture has, or a mirror's fault, must not take a driver away.
 */
GS_MUST_CHECK static bool require_successors(const GsSync *sync, const GsSnapshot *current,
					     GError **error)
{
	for (size_t i = 0; current && i < sync->lock->entries->len; i++) {
		const GsLockEntry *entry = sync->lock->entries->pdata[i];
		const GsRequirement *line = sync->requirements->pdata[i];
		const GsBuild *lost = gs_entry_leaves_gap(entry, sync->lock, current);

		if (!lost)
			continue;

		g_autofree char *what = gs_lock_entry_describe(entry, entry->wanted);

		return gs_yaml_fail(line->place, error,
				    "nothing was published: there is no %s, so %s %s would go with "
				    "nothing in its place\n"
				    "Name a release that each architecture has, or give each a "
				    "line with its own `architectures`.",
				    what, lost->name, lost->version);
	}
	return true;
}

/*
 * The lock moves with testing, so a forgotten --channel would take what is being tried there to
 * every host.
 */
GS_MUST_CHECK static bool require_promoted(const GsSync *sync, const GsSnapshot *stable,
					   GError **error)
{
	GsSnapshot *testing = NULL;

	if (sync->is_channel_given || !stable)
		return true;
	if (!gs_repository_current_snapshot(sync->repository, GS_TESTING, &testing, error))
		return false;
	for (size_t i = 0; testing && i < sync->lock->entries->len; i++) {
		const GsLockEntry *entry = sync->lock->entries->pdata[i];
		const GsRequirement *line = sync->requirements->pdata[i];

		if (!gs_entry_is_among(entry, testing->builds) ||
		    gs_entry_is_among(entry, stable->builds) ||
		    gs_entry_is_removed(entry, gs_repository_records(sync->repository), stable))
			continue;

		g_autofree char *what = gs_lock_entry_describe(entry, entry->release);

		return gs_yaml_fail(line->place, error,
				    "nothing was published: %s is in testing, and not in stable\n"
				    "Add `--channel testing`, and run `gpu-stack promote` once it "
				    "has been tried.\n"
				    "To give it to all hosts now, add `--channel stable`.",
				    what);
	}
	return true;
}

bool gs_sync_begin(GsSync *sync, GError **error)
{
	GsRepository *repository = sync->repository;
	const GsRepositoryOptions *options = gs_repository_options(repository);
	const GsRecipes *recipes = gs_repository_recipes(repository, error);

	if (!recipes)
		return false;
	sync->requirements = g_ptr_array_new();
	sync->downloads = gs_downloads_new();
	sync->scanner =
		(GsScanner){ .recipes = recipes,
			     .store = gs_repository_store(repository),
			     .options = { options->codec, options->jobs, options->progress },
			     .must_reach_all = true,
			     .stat_cache = gs_stat_cache_load(gs_repository_folder(repository)) };
	sync->sources = gs_sources_new(gs_recipes_specs(recipes), sync->lab, sync->patience,
				       options->progress, error);
	sync->earlier_lock = sync->sources ? gs_lock_file_load(sync->lab->lock_path, error) : NULL;
	if (!sync->earlier_lock)
		return false;

	const GsResolver resolver = { sync->lab,	  sync->sources, recipes,
				      sync->earlier_lock, sync->update,	 options->progress };

	sync->lock = gs_resolve(&resolver, sync->requirements, error);
	if (!sync->lock || !read_files(sync, error))
		return false;

	GsSnapshot *current;

	/* This comes before the fetching, which may take hours. */
	if (!gs_sync_find_current(sync, &current, error) ||
	    !require_promoted(sync, current, error) || !gs_by_hand_require(sync, current, error) ||
	    !require_successors(sync, current, error))
		return false;
	if (current)
		gs_note_downgrades(sync->lock, current, options->progress);
	sync->missing = gs_incoming_missing(sync);
	return true;
}

bool gs_sync_fetch(GsSync *sync, GError **error)
{
	return gs_incoming_receive(sync, error);
}

void gs_sync_list_wanted(const GsSync *sync, GPtrArray *ids, GPtrArray *synced)
{
	for (size_t i = 0; i < sync->file_count; i++) {
		const GsDownload *download = sync->downloads->pdata[i];

		if (download->skipped)
			continue;
		gs_strings_add(ids, download->id);
		gs_synced_add(synced, download->id, GS_ANY_SCOPE);
	}
	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries)
		gs_array_foreach (const GsLockedDownload, download, entry->downloads) {
			if (!*download->sha256)
				continue;
			gs_strings_add(ids, download->sha256);
			gs_synced_add(synced, download->sha256, gs_entry_scope(entry));
		}
}

/* What an update replaces is withdrawn in the same change, so its successor must not be left
 * waiting. */
GS_MUST_CHECK static bool require_offered(const GsSync *sync, const GsSnapshot *snapshot,
					  GError **error)
{
	for (size_t i = 0; i < sync->lock->entries->len; i++) {
		const GsLockEntry *entry = sync->lock->entries->pdata[i];
		const GsRequirement *line = sync->requirements->pdata[i];
		g_autofree char *what = gs_lock_entry_describe(entry, entry->release);

		if (entry->is_waiting || gs_entry_is_among(entry, snapshot->builds) ||
		    gs_entry_is_removed(entry, gs_repository_records(sync->repository), snapshot))
			continue;
		if (entry->is_by_hand)
			return gs_by_hand_fail(sync, i, error);
		return gs_yaml_fail(line->place, error,
				    "nothing was published, because the downloads of %s give no "
				    "packages for it; see the notes above",
				    what);
	}
	return true;
}

static bool is_lock_new(const GsSync *sync)
{
	return !g_file_test(sync->lab->lock_path, G_FILE_TEST_EXISTS) ||
	       !gs_lock_file_equal(sync->lock, sync->earlier_lock);
}

/* With the lock written first, a run that is killed here is finished by the next one. */
GS_MUST_CHECK static bool confirm(const GsSnapshot *snapshot, void *context, GError **error)
{
	const GsSync *sync = context;

	if (!require_offered(sync, snapshot, error))
		return false;
	gs_architecture_foreach (each) {
		g_autoptr(GPtrArray) drivers = gs_snapshot_offers(snapshot, each, "driver");

		if (!gs_note_stacks_without_driver(sync, each, drivers, error))
			return false;
		gs_note_drivers_without_fabric_manager(sync, snapshot, each, drivers);
	}
	if (gs_sync_is_dry_run(sync) || !is_lock_new(sync))
		return true;
	sync->lock->time = gs_keys_time(sync->repository);

	g_autofree char *text = gs_lock_file_text(sync->lock);

	return gs_file_write(sync->lab->lock_path, text, strlen(text), error) ||
	       gs_fail_in(error, "nothing was published");
}

/* A first publish has the lock's date, so that the same lock and key give the same bytes. */
static void take_date_from_lock(const GsSync *sync)
{
	const GsRecords *records = gs_repository_records(sync->repository);
	const char *epoch = g_getenv("SOURCE_DATE_EPOCH");
	int64_t time = sync->earlier_lock->time;

	if (records->last_snapshot > 0 || records->keys->len == 0 || is_lock_new(sync) ||
	    (epoch && *epoch))
		return;
	gs_array_foreach (const GsKey, key, records->keys)
		time = MAX(time, key->created);
	gs_repository_backdate(sync->repository, time);
}

GsPublishResult *gs_sync_publish(GsSync *sync, GError **error)
{
	g_autoptr(GPtrArray) ids = gs_array_new(g_free);
	g_autoptr(GPtrArray) synced = gs_array_new(g_free);
	const GsAddition addition = { .channel = sync->channel,
				      .ids = ids,
				      .synced = synced,
				      .allow_incomplete = sync->allow_incomplete,
				      .confirm = confirm,
				      .context = sync };

	gs_sync_list_wanted(sync, ids, synced);
	take_date_from_lock(sync);
	if (gs_sync_is_dry_run(sync))
		return gs_add_downloads(sync->repository, &addition, error);
	if (!gs_downloads_keep(sync->downloads, sync->scanner.store, error) ||
	    !gs_stat_cache_save(sync->scanner.stat_cache, error) ||
	    !gs_incoming_clear(sync, false, error))
		return NULL;

	g_autoptr(GsPublishResult) result = gs_add_downloads(sync->repository, &addition, error);

	if (!result || !gs_incoming_clear(sync, true, error))
		return NULL;
	return g_steal_pointer(&result);
}
