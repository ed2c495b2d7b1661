#include "builder/scan/stat-cache.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/file.h"
#include "builder/base/json.h"

struct GsStatCache {
	char *path;
	/* This object maps each stamp to a download's id. */
	json_t *ids;
	bool changed;
};

/* The change time cannot be set, so it gives away even an edit that restores the other times. */
uint64_t gs_stat_cache_stamp(GsDigest *stamp, const char *path, const struct stat *status)
{
	const uint64_t numbers[] = { status->st_dev, status->st_ino, status->st_size,
				     status->st_ctim.tv_sec, status->st_ctim.tv_nsec };
	g_autoptr(GPtrArray) names = S_ISDIR(status->st_mode) ? gs_folder_list(path, NULL) : NULL;
	uint64_t size = S_ISREG(status->st_mode) ? status->st_size : 0;

	gs_digest_update(stamp, numbers, sizeof numbers);
	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(path, name, NULL);
		struct stat child_status;

		if (lstat(child, &child_status) == 0)
			size += gs_stat_cache_stamp(stamp, child, &child_status);
	}
	return size;
}

GsStatCache *gs_stat_cache_load(const char *repository_folder)
{
	GsStatCache *stat_cache = g_new0(GsStatCache, 1);

	stat_cache->path = g_build_filename(repository_folder, "store", "seen.json", NULL);

	g_autofree char *text = gs_checked_read(stat_cache->path, NULL, NULL);
	g_autoptr(json_t) stored = text ? json_loads(text, 0, NULL) : NULL;

	stat_cache->ids = json_is_object(stored) ? g_steal_pointer(&stored) : json_object();
	return stat_cache;
}

const char *gs_stat_cache_find(const GsStatCache *stat_cache, const char *stamp)
{
	return gs_json_text(stat_cache->ids, stamp);
}

void gs_stat_cache_add(GsStatCache *stat_cache, const char *stamp, const char *id)
{
	json_object_set_new(stat_cache->ids, stamp, json_string(id));
	stat_cache->changed = true;
}

bool gs_stat_cache_save(const GsStatCache *stat_cache, GError **error)
{
	if (!stat_cache->changed)
		return true;

	g_autofree char *text = json_dumps(stat_cache->ids, JSON_INDENT(1));

	/* The cache is only an aid, so one that cannot be serialised is not an error. */
	if (!text)
		return true;
	return gs_checked_write(stat_cache->path, text, strlen(text), error);
}

void gs_stat_cache_free(GsStatCache *stat_cache)
{
	if (!stat_cache)
		return;
	json_decref(stat_cache->ids);
	g_free(stat_cache->path);
	g_free(stat_cache);
}
