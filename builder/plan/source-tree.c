#include "builder/plan/source-tree.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

/* Returns "FOLDER/SONAME" if the entry is a release of a shared library, and otherwise NULL. */
static char *library_key(const GsEntry *entry)
{
	const GsElf *elf = entry->member ? entry->member->elf : NULL;

	if (!elf || !elf->soname || !gs_version_within(gs_path_name(entry->path), elf->soname))
		return NULL;
	return g_strdup_printf("%.*s/%s", (int)(gs_path_name(entry->path) - entry->path),
			       entry->path, elf->soname);
}

/* A patch's library also takes the place of the older release, which has another file name. */
static void remove_replaced(GsSourceTree *tree, const GsComponent *overlay)
{
	g_autoptr(GHashTable) replaced =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) before = g_steal_pointer(&tree->entries);

	gs_array_foreach (const GsEntry, entry, overlay->entries) {
		char *library = library_key(entry);

		g_hash_table_add(replaced, g_strdup(entry->path));
		if (library)
			g_hash_table_add(replaced, library);
	}
	tree->entries = g_ptr_array_sized_new(before->len);
	gs_array_foreach (GsEntry, entry, before) {
		g_autofree char *library = library_key(entry);

		if (!g_hash_table_contains(replaced, entry->path) &&
		    !(library && g_hash_table_contains(replaced, library)))
			g_ptr_array_add(tree->entries, entry);
	}
}

GsSourceTree *gs_source_tree_new(const GPtrArray *components)
{
	GsSourceTree *tree = g_new(GsSourceTree, 1);

	*tree = (GsSourceTree){ .entries = g_ptr_array_new() };
	gs_array_foreach (const GsComponent, component, components) {
		if (component->role == GS_ROLE_OVERLAY)
			remove_replaced(tree, component);
		g_ptr_array_extend(tree->entries, component->entries, NULL, NULL);
		if (!tree->licence)
			tree->licence = component->licence;
	}
	gs_tree_sort(tree->entries);
	return tree;
}

void gs_source_tree_free(GsSourceTree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->entries);
	g_free(tree);
}
