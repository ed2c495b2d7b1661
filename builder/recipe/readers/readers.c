#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/readers/readers-private.h"

static const struct {
	const char *name;
	GsReader read;
} readers[] = {
	{ "cuda-manifest", gs_read_cuda_manifest }, { "driver-manifest", gs_read_driver_manifest },
	{ "library-links", gs_read_library_links }, { "patch-manifest", gs_read_patch_manifest },
	{ "toolkit-links", gs_read_toolkit_links },
};

static const struct {
	const char *name;
	GsProbe probe;
} probes[] = {
	{ "built-for-cuda", gs_probe_built_for_cuda },
	{ "supported-gpus", gs_probe_supported_gpus },
};

GsReader gs_reader_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		if (g_str_equal(readers[i].name, name))
			return readers[i].read;
	return NULL;
}

GsProbe gs_probe_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
		if (g_str_equal(probes[i].name, name))
			return probes[i].probe;
	return NULL;
}

char **gs_reader_lines(const GPtrArray *tree, const char *glob, GsStore *store, GError **error)
{
	const GsEntry *file = gs_tree_find_file(tree, glob);
	size_t len;

	if (!file) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it has no file %s", glob);
		return NULL;
	}
	g_autofree char *content = gs_entry_read(file, store, &len, error);
	g_autofree char *text = content ? gs_text_from_file(content, len) : NULL;

	return text ? g_strsplit(text, "\n", GS_MAX_MEMBERS) : NULL;
}

void gs_reader_replace(GsComponent *component, GPtrArray *entries, GHashTable *used,
		       const char *rule)
{
	gs_array_foreach (const GsEntry, entry, component->entries)
		if (entry->type != GS_FOLDER && !g_hash_table_contains(used, entry))
			gs_dropped_add(component->dropped, entry->origin, rule);
	g_ptr_array_unref(component->entries);
	component->entries = entries;
}

GsEntry *gs_entry_copy_to(const GsEntry *entry, const char *path)
{
	GsEntry *copy = gs_entry_copy(entry);

	g_free(copy->path);
	copy->path = g_strdup(path);
	return copy;
}

GPtrArray *gs_reader_collect(GHashTable *entries)
{
	GPtrArray *tree = gs_tree_new();
	GHashTableIter iterator;
	void *entry;

	for (g_hash_table_iter_init(&iterator, entries);
	     g_hash_table_iter_next(&iterator, NULL, &entry);)
		g_ptr_array_add(tree, gs_entry_copy(entry));
	gs_tree_sort(tree);
	return tree;
}
