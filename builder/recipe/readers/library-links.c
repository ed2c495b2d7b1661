/*
 * This reader restores a library's links. Copying without `cp -P` turns libx.so, libx.so.5 and
 * libx.so.5.1.5 into three equal files.
 */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/readers/readers-private.h"

static int compare_content_then_path(const GsEntry *a, const GsEntry *b)
{
	int order = strcmp(a->member->sha256, b->member->sha256);

	return order ? order : strcmp(a->path, b->path);
}

bool gs_read_library_links(GsReading *reading, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) libraries = g_ptr_array_new();

	gs_array_foreach (GsEntry, entry, reading->entries)
		if (entry->member && entry->member->elf && strstr(gs_path_name(entry->path), ".so"))
			g_ptr_array_add(libraries, entry);
	gs_array_sort(libraries, (GCompareFunc)compare_content_then_path);
	for (unsigned i = 0; i + 1 < libraries->len; i++) {
		GsEntry *copy = libraries->pdata[i];
		const GsEntry *longer = libraries->pdata[i + 1];

		if (gs_entry_same_content(copy, longer) &&
		    gs_version_within(longer->path, copy->path) &&
		    strlen(longer->path) > strlen(copy->path) &&
		    !strchr(longer->path + strlen(copy->path), '/')) {
			copy->type = GS_SYMLINK;
			copy->mode = 0777;
			copy->member = NULL;
			copy->link = g_strdup(gs_path_name(longer->path));
		}
	}
	return true;
}
