/*
 * This file implements gs_store_import(). It turns the members that the input layer streams into
 * stored contents and a listing.
 */
#include "builder/base/array.h"
#include "builder/store/elf.h"
#include "builder/store/store-private.h"

#include <elf.h>

typedef struct {
	GsMember *member;
	/* For a hard link, this is the member that has the content. */
	const GsMember *original;
	bool starts_like_elf;
} ReadFile;

typedef struct {
	GsInputVisitor visitor;
	GsListing *listing;
	GsPackWriter *writer;
	/* This is the index of the container being read, or -1. */
	int current;
	/* Each container has a table here that maps a path to its latest ReadFile. */
	GPtrArray *files_by_path;
	GPtrArray *files;
} Import;

GS_MUST_CHECK static bool enter(GsInputVisitor *visitor, const GsInputContainer *container,
				GError **error G_GNUC_UNUSED)
{
	Import *import = (Import *)visitor;

	gs_listing_add_container(import->listing, container, import->current);
	import->current = import->listing->containers->len - 1;
	g_ptr_array_add(import->files_by_path, g_hash_table_new(g_str_hash, g_str_equal));
	return true;
}

GS_MUST_CHECK static bool leave(GsInputVisitor *visitor, const char *verified,
				GError **error G_GNUC_UNUSED)
{
	Import *import = (Import *)visitor;
	GsContainer *container = import->listing->containers->pdata[import->current];

	container->verified = g_strdup(verified ? verified : "");
	import->current = container->parent;
	return true;
}

GS_MUST_CHECK static bool add_member(GsInputVisitor *visitor, const GsInputMember *from,
				     GsSource *content, GError **error)
{
	Import *import = (Import *)visitor;
	GsContainer *container = import->listing->containers->pdata[import->current];
	GHashTable *by_path = import->files_by_path->pdata[import->current];

	if (!g_utf8_validate(from->path, -1, NULL) ||
	    (from->link && !g_utf8_validate(from->link, -1, NULL)))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s: the name is not UTF-8", from->path);

	GsMember *member = g_new(GsMember, 1);

	*member = (GsMember){ .path = g_strdup(from->path), .type = from->type };
	g_ptr_array_add(container->members, member);
	if (from->type == GS_SYMLINK)
		member->link = g_strdup(from->link);
	if (from->type == GS_SYMLINK || from->type == GS_FOLDER)
		return true;

	ReadFile *file = g_new0(ReadFile, 1);
	const ReadFile *target = from->link ? g_hash_table_lookup(by_path, from->link) : NULL;
	char magic[GS_MAGIC_SIZE] = "";

	file->member = member;
	member->type = GS_FILE;
	member->mode = from->mode & 07777;
	g_ptr_array_add(import->files, file);
	g_hash_table_replace(by_path, member->path, file);
	if (from->type == GS_HARDLINK) {
		if (!target)
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "%s is a hard link to %s, which is no earlier file",
				       from->path, from->link);
		file->original = target->member;
		file->starts_like_elf = target->starts_like_elf;
		member->size = target->member->size;
		member->is_script = target->member->is_script;
		return true;
	}
	member->size = from->size;
	if (!gs_pack_writer_add(import->writer, content, from->size, magic, member->sha256, error))
		return false;
	file->starts_like_elf = memcmp(magic, ELFMAG, SELFMAG) == 0;
	member->is_script = memcmp(magic, "#!", 2) == 0;
	return true;
}

static int compare_members(const GsMember *a, const GsMember *b)
{
	return strcmp(a->path, b->path);
}

/* Sorts the members by path. Of two with the same path the later one stays, as with tar. */
static void sort_members(GsContainer *container)
{
	size_t count;

	gs_array_sort(container->members, (GCompareFunc)compare_members);

	g_autofree GsMember **members = (GsMember **)g_ptr_array_steal(container->members, &count);

	for (size_t i = 0; i < count; i++)
		if (i + 1 < count && compare_members(members[i], members[i + 1]) == 0)
			gs_member_free(members[i]);
		else
			g_ptr_array_add(container->members, members[i]);
}

/* Fills in what needs the finished pack: the digests of hard links, and the ELF details. */
GS_MUST_CHECK static bool complete_listing(Import *import, GsStore *store, GError **error)
{
	gs_array_foreach (const ReadFile, file, import->files) {
		if (file->original)
			memcpy(file->member->sha256, file->original->sha256, GS_SHA256_SIZE);
		if (file->starts_like_elf &&
		    !gs_elf_examine(store, file->member, GS_IMPORT_ARCHITECTURE, error))
			return false;
	}
	gs_array_foreach (GsContainer, container, import->listing->containers)
		sort_members(container);
	return true;
}

GsListing *gs_store_import(GsStore *store, const char *path, const GsNestingPatterns *patterns,
			   const GsImportOptions *options, GError **error)
{
	/* The listing must be freed after the pack writer, whose threads write digests into it. */
	g_autoptr(GsListing) listing = gs_listing_new();
	g_autoptr(GPtrArray) files_by_path = gs_array_new(g_hash_table_unref);
	g_autoptr(GPtrArray) files = gs_array_new(g_free);
	g_autoptr(GsPackWriter) writer = gs_store_begin_pack(store, options, error);

	if (!writer)
		return NULL;

	Import import = { { enter, add_member, leave }, listing, writer, -1, files_by_path, files };
	GsProgress *progress = gs_pack_writer_delay_progress(writer, options->progress);
	GsInputIdentity identity;

	if (!gs_input_read(path, patterns, &import.visitor, progress, &identity, error) ||
	    !gs_store_end_pack(store, writer, error) || !complete_listing(&import, store, error))
		return NULL;
	memcpy(listing->id, identity.sha256, sizeof listing->id);
	listing->size = identity.size;
	return g_steal_pointer(&listing);
}
