#include "builder/recipe/parts.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/recipe/rules.h"

const GPtrArray *gs_parts_of(const GsRecipe *product)
{
	const GsYaml *parts = product ? gs_yaml_get(product->root, "parts") : NULL;

	return parts ? parts->children : NULL;
}

static bool shows_part(const GsEntry *entry, const GsYaml *part)
{
	const GsYaml *globs = gs_yaml_get(part, "from");

	if (entry->type == GS_FOLDER || !gs_entry_has_tag(entry, gs_yaml_get(part, "tag")))
		return false;
	gs_yaml_foreach (glob, globs)
		if (gs_glob_match(glob->text, entry->path, NULL))
			return true;
	return !globs;
}

GPtrArray *gs_parts_find(const GsRecipe *product, const GPtrArray *tree)
{
	GPtrArray *names = gs_array_new(g_free);

	gs_array_foreach (const GsYaml, part, gs_parts_of(product))
		gs_array_foreach (const GsEntry, entry, tree) {
			if (!shows_part(entry, part))
				continue;
			gs_strings_add(names, part->key);
			if (!gs_yaml_is_yes(part, "by-soname"))
				break;
			if (entry->member && entry->member->elf && entry->member->elf->soname &&
			    gs_part_is_soname(entry->member->elf->soname))
				gs_strings_add(names, entry->member->elf->soname);
		}
	return names;
}

bool gs_part_is_soname(const char *name)
{
	return g_regex_match_simple("\\.so\\.\\d{1,3}\\z", name, G_REGEX_RAW, 0);
}
