#include "builder/recipe/readers/driver-links.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

bool gs_driver_is_library(const GsEntry *entry)
{
	return g_regex_match_simple("^(?!.*MODULE).*_LIB$", entry->tags->pdata[0], 0, 0);
}

GsEntry *gs_driver_link_to(const GsEntry *file, const char *name)
{
	const char *target = gs_path_name(file->path);
	g_autofree char *path =
		g_strdup_printf("%.*s%s", (int)(target - file->path), file->path, name);
	g_autofree char *origin = g_strconcat("the soname link for ", file->origin, NULL);
	GsEntry *link = gs_entry_new(path, GS_SYMLINK, origin);

	link->link = g_strdup(target);
	gs_strings_add_all(link->tags, file->tags);
	return link;
}

GsEntry *gs_driver_soname_link(const GsEntry *file, const char *soname)
{
	if (!soname || !gs_driver_is_library(file) ||
	    g_str_equal(soname, gs_path_name(file->path)) ||
	    !g_regex_match_simple("^lib[\\w.+-]{1,99}\\z", soname, G_REGEX_RAW, 0))
		return NULL;
	return gs_driver_link_to(file, soname);
}
