#include "builder/recipe/matching.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/base/text.h"

bool gs_is_macos_metadata(const char *path)
{
	const char *name = gs_path_name(path);

	return g_str_has_prefix(name, "._") || g_str_equal(name, ".DS_Store") ||
	       g_str_has_prefix(path, "__MACOSX");
}

/* Archives may or may not list the folders that their files imply, so only empty ones count. */
static GPtrArray *significant_members(const GsContainer *container)
{
	GPtrArray *members = g_ptr_array_new();
	g_autoptr(GHashTable) implied =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	gs_array_foreach (const GsMember, member, container->members)
		if (!gs_is_macos_metadata(member->path))
			g_hash_table_add(implied, g_path_get_dirname(member->path));
	gs_array_foreach (GsMember, member, container->members)
		if (!gs_is_macos_metadata(member->path) &&
		    !(member->type == GS_FOLDER && g_hash_table_contains(implied, member->path)))
			g_ptr_array_add(members, member);
	return members;
}

/* Returns the length, with its slash, of the next folder that holds every member; or 0. */
static size_t common_folder_length(const GPtrArray *members, size_t skipped)
{
	const GsMember *first = gs_array_at(members, 0);
	const char *slash = first ? strchr(first->path + skipped, '/') : NULL;

	if (!slash)
		return 0;
	gs_array_foreach (const GsMember, member, members)
		if (strncmp(member->path, first->path, slash + 1 - first->path) != 0)
			return 0;
	return slash + 1 - first->path - skipped;
}

GsCandidate gs_candidate_new(const GsListing *listing, int index)
{
	return (GsCandidate){ listing, index,
			      significant_members(listing->containers->pdata[index]), 0 };
}

void gs_candidate_clear(GsCandidate *candidate)
{
	g_ptr_array_unref(candidate->members);
}

/* Nested containers count, so that a wrapper can be known by what it wraps. */
static bool holds_match(const GsCandidate *candidate, const char *glob)
{
	gs_array_foreach (const GsMember, member, candidate->members)
		if (gs_glob_match(glob, member->path + candidate->skipped, NULL))
			return true;
	gs_array_foreach (const GsContainer, nested, candidate->listing->containers)
		if (nested->parent == candidate->index &&
		    strlen(nested->name) > candidate->skipped &&
		    gs_glob_match(glob, nested->name + candidate->skipped, NULL))
			return true;
	return false;
}

static bool fits(const GsYaml *recipe, const GsCandidate *candidate)
{
	const GsContainer *container = candidate->listing->containers->pdata[candidate->index];
	const char *label = gs_yaml_text(recipe, "label");
	bool format_fits = !gs_yaml_get(recipe, "format");

	gs_yaml_foreach (format, gs_yaml_get(recipe, "format"))
		format_fits |= g_str_equal(format->text, container->format);
	if (!format_fits || (label && !g_regex_match_simple(label, container->label, 0, 0)))
		return false;
	gs_yaml_foreach (glob, gs_yaml_get(recipe, "match"))
		if (!holds_match(candidate, glob->text))
			return false;
	gs_yaml_foreach (glob, gs_yaml_get(recipe, "unless"))
		if (holds_match(candidate, glob->text))
			return false;
	return true;
}

bool gs_candidate_fits(GsCandidate *candidate, const GsRecipe *recipe)
{
	size_t step = 0;

	candidate->skipped = 0;
	do {
		candidate->skipped += step;
		if (fits(recipe->root, candidate))
			return true;
	} while ((step = common_folder_length(candidate->members, candidate->skipped)));
	return false;
}

bool gs_listing_fits_a_recipe(const GsListing *listing, const GsRecipes *recipes)
{
	for (int i = 0; i < (int)listing->containers->len; i++) {
		g_auto(GsCandidate) candidate = gs_candidate_new(listing, i);

		gs_array_foreach (const GsRecipe, recipe, gs_recipes_downloads(recipes))
			if (gs_candidate_fits(&candidate, recipe))
				return true;
	}
	return false;
}
