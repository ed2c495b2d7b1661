#include "builder/model/links.h"

#include "builder/base/array.h"

/* Linux follows the same number of links. */
enum {
	MAX_CHAIN = 40
};

GHashTable *gs_links_index(const GPtrArray *tree)
{
	GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);

	gs_array_foreach (GsEntry, entry, tree)
		if (!g_hash_table_contains(index, entry->path))
			g_hash_table_insert(index, entry->path, entry);
	return index;
}

const GsEntry *gs_links_follow(GHashTable *index, const GsEntry *entry)
{
	for (int steps = 0; entry && entry->type == GS_SYMLINK; steps++) {
		g_autofree char *target = gs_link_resolve(entry->path, entry->link);

		entry = target && steps < MAX_CHAIN ? g_hash_table_lookup(index, target) : NULL;
	}
	return entry;
}

static size_t shared_folders_length(const char *a, const char *b)
{
	size_t shared = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		if (a[i] == '/')
			shared = i + 1;
	return shared;
}

static char *relative_target(const char *link_path, const char *target_path)
{
	size_t shared = shared_folders_length(link_path, target_path);
	GString *target = g_string_new(NULL);

	for (const char *rest = link_path + shared; (rest = strchr(rest, '/')); rest++)
		g_string_append(target, "../");
	return g_string_free(g_string_append(target, target_path + shared), FALSE);
}

static int compare_originals(const GsMove *a, const GsMove *b)
{
	return strcmp(a->original->path, b->original->path);
}

/* Returns the index of the first move whose original path does not sort before `path`. */
static unsigned lower_bound(const GPtrArray *sorted, const char *path)
{
	unsigned low = 0;

	for (unsigned high = sorted->len; low < high;) {
		unsigned middle = low + (high - low) / 2;

		if (strcmp(((const GsMove *)sorted->pdata[middle])->original->path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Returns the new path of the entry that was at `old`, or NULL. A manifest has the same path for
 * each architecture, so the entry that was placed nearest to the link counts. Sets *existed if
 * there was any such entry.
 */
static char *new_file_path(const GPtrArray *sorted, const char *old, const char *link_path,
			   bool *existed)
{
	const char *best = NULL;
	const GsMove *move;

	for (unsigned i = lower_bound(sorted, old);
	     (move = gs_array_at(sorted, i)) && g_str_equal(move->original->path, old); i++) {
		*existed = true;
		if (move->placed && (!best || shared_folders_length(link_path, move->placed->path) >
						      shared_folders_length(link_path, best)))
			best = move->placed->path;
	}
	return g_strdup(best);
}

/*
 * Returns the new path of the folder `old`, or NULL. The first entry that kept its relative path
 * within the folder decides.
 */
static char *new_folder_path(const GPtrArray *sorted, const char *old, bool *existed)
{
	g_autofree char *prefix = g_strconcat(old, "/", NULL);
	const GsMove *move;

	for (unsigned i = lower_bound(sorted, prefix);
	     (move = gs_array_at(sorted, i)) && g_str_has_prefix(move->original->path, prefix);
	     i++) {
		const char *inside = move->original->path + strlen(old);

		*existed = true;
		if (move->placed && g_str_has_suffix(move->placed->path, inside))
			return g_strndup(move->placed->path,
					 strlen(move->placed->path) - strlen(inside));
	}
	return NULL;
}

static unsigned count_folders(const char *path)
{
	unsigned count = 0;

	for (; *path; path++)
		count += *path == '/';
	return count;
}

GS_MUST_CHECK static bool retarget_link(GsMove *move, const GPtrArray *sorted, GError **error)
{
	const GsEntry *original = move->original;
	GsEntry *link = move->placed;
	g_autofree char *old = gs_link_resolve(original->path, original->link);
	bool existed = false;

	if (!old)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "%s is a link to %s, outside its own tree", original->origin,
			       original->link);

	g_autofree char *target = new_file_path(sorted, old, link->path, &existed);

	if (!existed)
		target = new_folder_path(sorted, old, &existed);

	bool climbs_further = g_str_has_prefix(original->link, "..") &&
			      count_folders(link->path) < count_folders(original->path);

	if (!target && (existed || climbs_further)) {
		g_clear_pointer(&move->placed, gs_entry_free);
		move->dropped_by = "link to nothing that is packaged";
	} else if (target && (*target == '/') != (*link->path == '/')) {
		return gs_fail(
			error, GS_ERROR_BAD_INPUT,
			"%s and its target must both have relative paths, or both absolute ones",
			original->origin);
	} else if (target) {
		g_free(link->link);
		link->link = relative_target(link->path, target);
	}
	return true;
}

bool gs_links_mend(GArray *moves, GError **error)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(moves->len);
	bool dropped_one = true;

	for (unsigned i = 0; i < moves->len; i++)
		g_ptr_array_add(sorted, &g_array_index(moves, GsMove, i));
	gs_array_sort(sorted, (GCompareFunc)compare_originals);
	/* Dropping a link leaves the links to it dangling. */
	for (int round = 0; dropped_one && round < MAX_CHAIN; round++) {
		dropped_one = false;
		gs_array_foreach (GsMove, move, sorted) {
			if (!move->placed || move->placed->type != GS_SYMLINK)
				continue;
			if (!retarget_link(move, sorted, error))
				return false;
			dropped_one |= !move->placed;
		}
	}
	return true;
}
