/*
 * This file adds the files that a package takes from the specs, then checks all its entries and
 * turns them into the package's list of files and folders.
 */
#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/plan/package-builder.h"
#include "builder/recipe/items.h"
#include "builder/recipe/rules.h"
#include "builder/recipe/template.h"

#include <sys/stat.h>

/* What the items of one `files` list share. */
typedef struct {
	GsPackageBuilder *builder;
	const char *root;
	const GsEntry *licence;
	/* The paths that the download fills. */
	GHashTable *taken;
} FileList;

/* Takes the entry, and adds it at its path unless the download has a file there. */
GS_MUST_CHECK static bool place(const FileList *list, GsEntry *new_entry, const char *to,
				const GsYaml *item, GError **error)
{
	g_autoptr(GsEntry) entry = new_entry;

	g_free(entry->path);
	entry->path = gs_path_place(list->root, to, item, error);
	if (!entry->path)
		return false;
	gs_entry_apply_attributes(entry, item);
	if (!g_hash_table_contains(list->taken, entry->path))
		g_ptr_array_add(list->builder->entries, g_steal_pointer(&entry));
	return true;
}

static GsEntry *entry_from_bytes(GBytes *content, const char *origin)
{
	GsEntry *entry = gs_entry_new_generated(NULL, content, origin);
	size_t len;
	const char *data = g_bytes_get_data(content, &len);

	if (len >= 4 && (memcmp(data, "#!", 2) == 0 || memcmp(data, "\177ELF", 4) == 0))
		entry->mode = 0755;
	return entry;
}

GS_MUST_CHECK static bool add_copies(const FileList *list, const char *glob, const char *to,
				     const GsYaml *item, GError **error)
{
	const GsSpecs *specs = gs_scope_context(list->builder->scope)->specs;

	gs_array_foreach (const GsSpecFile, file, gs_specs_all(specs)) {
		GsCaptures captures;

		if (!gs_glob_match(glob, file->path, &captures) ||
		    gs_specs_get(specs, file->path, NULL) != file)
			continue;

		g_autofree char *path = gs_captures_expand(&captures, to, file->path);

		if (!place(list, entry_from_bytes(file->content, file->origin), path, item, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static GsEntry *make_entry(const FileList *list, const GsYaml *item,
					 const GsYaml *source, const char *argument, GsScope *scope,
					 GError **error)
{
	g_autofree char *origin = g_strdup_printf("%s:%u", item->origin, item->line);

	if (g_str_equal(source->key, "folder"))
		return gs_entry_new(NULL, GS_FOLDER, origin);
	if (g_str_equal(source->key, "link")) {
		GsEntry *link = gs_entry_new(NULL, GS_SYMLINK, origin);

		link->link = g_strdup(argument);
		return link;
	}
	if (g_str_equal(source->key, "licence") && list->licence) {
		GsEntry *licence = gs_entry_copy(list->licence);

		licence->mode = 0644;
		return licence;
	}
	char *text = g_str_equal(source->key, "text")
			     ? g_strdup(argument)
			     : gs_template_expand_file(argument, scope, error);

	if (!text) {
		gs_spec_fail_at(source->origin, source->line, error);
		return NULL;
	}
	g_autoptr(GBytes) content = g_bytes_new_take(text, strlen(text));

	return entry_from_bytes(content, origin);
}

GS_MUST_CHECK static bool add_item(const GsYaml *item, GsScope *scope, void *context,
				   GError **error)
{
	static const char *const sources[] = { "template", "text",   "copy",
					       "link",	   "folder", "licence" };
	const GsYaml *source = NULL;

	for (size_t i = 0; !source && i < G_N_ELEMENTS(sources); i++)
		source = gs_yaml_get(item, sources[i]);
	if (!source)
		return gs_yaml_fail(
			item, error,
			"a file needs one of template, text, copy, link, folder and licence");

	g_autofree char *to = gs_template_expand_key(item, "to", NULL, scope, error);

	if (!to)
		return false;

	g_autofree char *argument = gs_template_expand(source, scope, error);

	if (!argument)
		return false;
	if (g_str_equal(source->key, "copy"))
		return add_copies(context, argument, to, item, error);

	GsEntry *entry = make_entry(context, item, source, argument, scope, error);

	return entry && place(context, entry, to, item, error);
}

bool gs_package_builder_add_files(GsPackageBuilder *builder, GHashTable *taken, const char *root,
				  const GsEntry *licence, GError **error)
{
	FileList list = { builder, root, licence, taken };

	return gs_items_visit(gs_yaml_get(builder->recipe, "files"), builder->scope, add_item,
			      &list, error);
}

GS_MUST_CHECK static bool check_entry(const GsPackageBuilder *builder, const GsEntry *entry,
				      GError **error)
{
	if (*entry->path != '/')
		return gs_yaml_fail(entry->rule ? entry->rule : builder->recipe, error,
				    "%s is relative, and the product has no 'root'", entry->path);
	if ((entry->mode & (S_ISUID | S_ISGID)) && !entry->mode_is_granted)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "%s is setuid or setgid, which no recipe expects", entry->origin);
	if (entry->member && entry->member->size >= GS_LARGE_FILE_SIZE &&
	    !gs_yaml_is_yes(builder->recipe, "large-files"))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "%s has 4 GiB or more, which rpm on EL7 cannot install; if you have "
			       "no such clients, give %s the key 'large-files: yes' in a recipe",
			       entry->origin, builder->package->name);
	return true;
}

static GsFile *file_from_entry(const GsEntry *entry)
{
	GsFile *file = g_new(GsFile, 1);

	*file = (GsFile){ .path = g_strdup(entry->path),
			  .type = entry->type,
			  .mode = entry->mode,
			  .link = g_strdup(entry->link),
			  .origin = g_strdup(entry->origin),
			  .is_config = entry->is_config,
			  .is_licence = gs_yaml_get(entry->rule, "licence") != NULL };
	if (entry->generated) {
		file->generated = g_bytes_ref(entry->generated);
		file->size = g_bytes_get_size(entry->generated);
		gs_digest_data(GS_SHA256, g_bytes_get_data(entry->generated, NULL), file->size,
			       file->sha256);
	} else if (entry->type == GS_FILE) {
		file->size = entry->member->size;
		memcpy(file->sha256, entry->member->sha256, sizeof file->sha256);
	}
	return file;
}

/* Adds the folders above the entry, and the entry if it is one. */
GS_MUST_CHECK static bool gather_folders(const GsEntry *entry, GHashTable *occupied,
					 GHashTable *folders, GError **error)
{
	g_autofree char *path = g_strconcat(entry->path, entry->type == GS_FOLDER ? "/" : "", NULL);

	for (char *slash; (slash = strrchr(path, '/')) != path;) {
		*slash = '\0';
		if (g_hash_table_contains(folders, path))
			break;
		/* Through a link, a package could write anywhere. */
		if (g_hash_table_contains(occupied, path))
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "%s would lie below %s, which is a file or a link",
				       entry->origin, path);
		g_hash_table_add(folders, g_strdup(path));
	}
	return true;
}

static void add_folder(GsPackage *package, const char *path, const GsYaml *format)
{
	gs_yaml_foreach (glob, gs_yaml_get(format, "unowned-folders"))
		if (gs_glob_match(glob->text, path, NULL))
			return;

	GsFile *file = g_new(GsFile, 1);

	*file = (GsFile){ .path = g_strdup(path), .type = GS_FOLDER, .mode = 0755 };
	g_ptr_array_add(package->files, file);
}

static int compare_files(const GsFile *a, const GsFile *b)
{
	return strcmp(a->path, b->path);
}

bool gs_package_builder_finish_files(GsPackageBuilder *builder, GHashTable *occupied,
				     const GsYaml *format, GError **error)
{
	g_autoptr(GHashTable) folders =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const GsEntry *previous = NULL;
	GHashTableIter iterator;
	void *folder;

	gs_tree_sort(builder->entries);
	gs_array_foreach (const GsEntry, entry, builder->entries) {
		if (previous && g_str_equal(previous->path, entry->path)) {
			if (gs_entry_same_content(previous, entry))
				continue;
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "%s and %s differ, and both go to %s", previous->origin,
				       entry->origin, entry->path);
		}
		previous = entry;
		if (!check_entry(builder, entry, error) ||
		    !gather_folders(entry, occupied, folders, error))
			return false;
		if (entry->type != GS_FOLDER)
			g_ptr_array_add(builder->package->files, file_from_entry(entry));
	}
	for (g_hash_table_iter_init(&iterator, folders);
	     g_hash_table_iter_next(&iterator, &folder, NULL);)
		add_folder(builder->package, folder, format);
	gs_array_sort(builder->package->files, (GCompareFunc)compare_files);
	return true;
}
