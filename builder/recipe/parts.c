#include "builder/recipe/parts.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/recipe/rules.h"

const GPtrArray *gs_parts_of(const GsRecipe *product)
{
	const GsYaml *parts = product ? gs_yaml_get(product->root, "parts") : NULL;

	return parts ? parts->children : NULL;
}

static bool has_part(const GPtrArray *tree, const GsYaml *part)
{
	const GsYaml *globs = gs_yaml_get(part, "from");
	const GsYaml *tags = gs_yaml_get(part, "tag");

	gs_array_foreach (const GsEntry, entry, tree) {
		if (entry->type == GS_FOLDER || !gs_entry_has_tag(entry, tags))
			continue;
		if (!globs)
			return true;
		gs_yaml_foreach (glob, globs)
			if (gs_glob_match(glob->text, entry->path, NULL))
				return true;
	}
	return false;
}

GPtrArray *gs_parts_find(const GsRecipe *product, const GPtrArray *tree)
{
	GPtrArray *names = gs_array_new(g_free);

	gs_array_foreach (const GsYaml, part, gs_parts_of(product))
		if (has_part(tree, part))
			gs_strings_add(names, part->key);
	return names;
}
