#include "builder/model/tree.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"

#include <elf.h>
#include <sys/stat.h>

GPtrArray *gs_tree_new(void)
{
	return gs_array_new(gs_entry_free);
}

GsEntry *gs_entry_new(const char *path, GsFileType type, const char *origin)
{
	static const uint32_t modes[] = {
		[GS_FILE] = 0644, [GS_FOLDER] = 0755, [GS_SYMLINK] = 0777
	};
	GsEntry *entry = g_new(GsEntry, 1);

	*entry = (GsEntry){ .path = g_strdup(path),
			    .type = type,
			    .mode = modes[type],
			    .tags = gs_array_new(g_free),
			    .origin = g_strdup(origin) };
	return entry;
}

GsEntry *gs_entry_new_from_member(const char *path, const GsMember *member)
{
	GsEntry *entry = gs_entry_new(path, member->type, member->path);
	const GsElf *elf = member->elf;

	entry->link = g_strdup(member->link);
	if (member->type == GS_FILE) {
		entry->member = member;
		if (member->is_script || (elf && (elf->type == ET_EXEC || elf->type == ET_DYN)))
			entry->mode = 0755;
		entry->mode |= member->mode & (S_ISUID | S_ISGID);
	}
	return entry;
}

GsEntry *gs_entry_new_generated(const char *path, GBytes *content, const char *origin)
{
	GsEntry *entry = gs_entry_new(path, GS_FILE, origin);

	entry->generated = g_bytes_ref(content);
	return entry;
}

GsEntry *gs_entry_copy(const GsEntry *entry)
{
	GsEntry *copy = g_memdup2(entry, sizeof *entry);

	copy->path = g_strdup(entry->path);
	copy->link = g_strdup(entry->link);
	copy->origin = g_strdup(entry->origin);
	copy->generated = entry->generated ? g_bytes_ref(entry->generated) : NULL;
	copy->tags = gs_array_new(g_free);
	gs_array_foreach (const char, tag, entry->tags)
		g_ptr_array_add(copy->tags, g_strdup(tag));
	return copy;
}

void gs_entry_free(GsEntry *entry)
{
	if (!entry)
		return;
	g_free(entry->path);
	g_free(entry->link);
	g_free(entry->origin);
	g_bytes_unref(entry->generated);
	g_ptr_array_unref(entry->tags);
	g_free(entry);
}

bool gs_entry_same_content(const GsEntry *a, const GsEntry *b)
{
	if (a->type != b->type || a->type != GS_FILE)
		return a->type == b->type && g_strcmp0(a->link, b->link) == 0;
	if (a->generated || b->generated)
		return a->generated && b->generated && g_bytes_equal(a->generated, b->generated);
	return g_str_equal(a->member->sha256, b->member->sha256);
}

char *gs_entry_read(const GsEntry *entry, GsStore *store, size_t *len, GError **error)
{
	if (entry->type != GS_FILE ||
	    (!entry->generated && entry->member->size > GS_MAX_TEXT_SIZE)) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "%s: expected a text file of at most %d MiB",
			entry->origin, GS_MAX_TEXT_SIZE >> 20);
		return NULL;
	}
	g_autoptr(GBytes) bytes =
		entry->generated
			? g_bytes_ref(entry->generated)
			: gs_store_read_text(store, entry->member->sha256, GS_MAX_TEXT_SIZE, error);

	if (!bytes)
		return NULL;
	if (len)
		*len = g_bytes_get_size(bytes);
	return g_string_free(
		g_string_new_len(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)), FALSE);
}

static int compare_paths(const GsEntry *a, const GsEntry *b)
{
	return strcmp(a->path, b->path);
}

void gs_tree_sort(GPtrArray *tree)
{
	gs_array_sort(tree, (GCompareFunc)compare_paths);
}

const GsEntry *gs_tree_find_file(const GPtrArray *tree, const char *glob)
{
	gs_array_foreach (const GsEntry, entry, tree)
		if (entry->type == GS_FILE && gs_glob_match(glob, entry->path, NULL))
			return entry;
	return NULL;
}

static void drop_last_part(GString *path)
{
	const char *slash = strrchr(path->str, '/');

	g_string_truncate(path, slash ? slash - path->str : 0);
}

char *gs_link_resolve(const char *link_path, const char *target)
{
	g_autoptr(GString) path = g_string_new(link_path);
	g_auto(GStrv) parts = g_strsplit(target, "/", -1);
	bool descended = false;

	if (*target == '/' || !*target)
		return NULL;
	drop_last_part(path);
	for (char **part = parts; *part; part++) {
		if (g_str_equal(*part, "..")) {
			/* In "a/..", a may itself be a link, so the result is unknown. */
			if (path->len == 0 || descended)
				return NULL;
			drop_last_part(path);
		} else if (**part && !g_str_equal(*part, ".")) {
			g_string_append_printf(
				path, "%s%s", path->len > 0 || *link_path == '/' ? "/" : "", *part);
			descended = true;
		}
	}
	return g_string_free(g_steal_pointer(&path), FALSE);
}
