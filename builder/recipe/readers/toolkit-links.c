/*
 * This reader makes the links inside a toolkit relative. In a toolkit that was in use, people have
 * made links by the absolute path that it was installed at.
 */
#include "builder/base/array.h"
#include "builder/recipe/readers/readers-private.h"

bool gs_read_toolkit_links(GsReading *reading, GError **error G_GNUC_UNUSED)
{
	static const char home[] = "/usr/local/cuda";

	gs_array_foreach (GsEntry, entry, reading->entries) {
		if (entry->type != GS_SYMLINK || !g_str_has_prefix(entry->link, home))
			continue;
		const char *inside = strchr(entry->link + strlen(home), '/');

		if (!inside)
			continue;
		GString *target = g_string_new(inside + 1);

		for (const char *rest = entry->path; (rest = strchr(rest, '/')); rest++)
			g_string_prepend(target, "../");
		g_free(entry->link);
		entry->link = g_string_free(target, FALSE);
	}
	return true;
}
