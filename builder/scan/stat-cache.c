#include "builder/scan/stat-cache.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/json.h"

struct GsSeen {
	char *path;
	/* Ids by stamp. */
	json_t *ids;
	bool changed;
};

/* The change time cannot be set, so it gives away even an edit that restores the other times. */
void gs_seen_stamp(GsDigest *stamp, const char *path, const struct stat *status)
{
	const uint64_t numbers[] = { status->st_dev, status->st_ino, status->st_size,
				     status->st_ctim.tv_sec, status->st_ctim.tv_nsec };
	g_autoptr(GPtrArray) names = S_ISDIR(status->st_mode) ? gs_folder_list(path, NULL) : NULL;

	gs_digest_update(stamp, numbers, sizeof numbers);
	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(path, name, NULL);
		struct stat child_status;

		if (lstat(child, &child_status) == 0)
			gs_seen_stamp(stamp, child, &child_status);
	}
}

GsSeen *gs_seen_load(const char *repository_folder)
{
	GsSeen *seen = g_new0(GsSeen, 1);

	seen->path = g_build_filename(repository_folder, "store", "seen.json", NULL);

	g_autoptr(json_t) stored = json_load_file(seen->path, 0, NULL);

	seen->ids = json_is_object(stored) ? g_steal_pointer(&stored) : json_object();
	return seen;
}

const char *gs_seen_find(const GsSeen *seen, const char *stamp)
{
	return gs_json_text(seen->ids, stamp);
}

void gs_seen_add(GsSeen *seen, const char *stamp, const char *id)
{
	json_object_set_new(seen->ids, stamp, json_string(id));
	seen->changed = true;
}

bool gs_seen_save(const GsSeen *seen, GError **error)
{
	g_autofree char *text = seen->changed ? json_dumps(seen->ids, JSON_INDENT(1)) : NULL;

	return !text || gs_file_write(seen->path, text, strlen(text), error);
}

void gs_seen_free(GsSeen *seen)
{
	if (!seen)
		return;
	json_decref(seen->ids);
	g_free(seen->path);
	g_free(seen);
}
