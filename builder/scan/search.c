#include "builder/scan/search.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "builder/scan/checksums.h"

#include <glob.h>

enum {
	/* Downloads are looked for this far below a named folder. */
	MAX_FOLDER_DEPTH = 4
};

typedef struct {
	const GsRecipes *recipes;
	bool must_reach_all;
} Search;

static bool folder_has_match(const char *folder, const char *pattern)
{
	g_autoptr(GString) escaped = g_string_new(NULL);
	glob_t found = { 0 };

	for (; *folder; folder++)
		g_string_append_printf(escaped, "%s%c", strchr("\\*?[]{},", *folder) ? "\\" : "",
				       *folder);
	g_string_append_printf(escaped, "/%s", pattern);
	bool any = glob(escaped->str, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;

	globfree(&found);
	return any;
}

/* Returns whether the recipe matches the folder. Globs that search the whole tree are not tried. */
static bool fits_folder(const GsYaml *recipe, const char *folder)
{
	bool takes_folders = !gs_yaml_get(recipe, "format");
	bool tried = false;

	gs_yaml_foreach (format, gs_yaml_get(recipe, "format"))
		takes_folders |= g_str_equal(format->text, "folder");
	gs_yaml_foreach (pattern, takes_folders ? gs_yaml_get(recipe, "match") : NULL) {
		if (strstr(pattern->text, "**"))
			continue;
		if (!folder_has_match(folder, pattern->text))
			return false;
		tried = true;
	}
	return tried;
}

static bool is_unpacked_download(const GsRecipes *recipes, const char *folder)
{
	gs_array_foreach (const GsRecipe, recipe, recipes ? gs_recipes_downloads(recipes) : NULL)
		if (fits_folder(recipe->root, folder))
			return true;
	return false;
}

/* Returns why a path is skipped without being opened, or NULL. */
static const char *reason_to_skip(const char *path, const struct stat *status, unsigned depth)
{
	if (S_ISREG(status->st_mode))
		return gs_is_checksum_file(gs_path_name(path)) ? "it is read for its checksums"
							       : NULL;
	if (S_ISLNK(status->st_mode))
		return "it is a link to nothing";
	if (!S_ISDIR(status->st_mode))
		return "it is neither a file nor a folder";
	if (folder_has_match(path, "{public/,}gpu-stack.asc"))
		return "it is a gpu-stack repository";
	if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return "it is a link to a folder; name it to have it read";
	return depth >= MAX_FOLDER_DEPTH ? "it is too deep; name it to have it read" : NULL;
}

static GsFound *search_path(const Search *search, const char *path, unsigned depth);

static void search_folder(const Search *search, GsFound *folder)
{
	bool is_needed =
		folder->depth == 0 ||
		(search->must_reach_all && !g_str_equal(gs_path_name(folder->path), "lost+found"));
	g_autoptr(GPtrArray) names =
		gs_folder_list(folder->path, is_needed ? &folder->error : NULL);

	folder->children = gs_array_new(gs_found_free);
	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(folder->path, name, NULL);

		if (*name != '.')
			g_ptr_array_add(folder->children,
					search_path(search, child, folder->depth + 1));
	}
}

static GsFound *search_path(const Search *search, const char *path, unsigned depth)
{
	GsFound *found = g_new(GsFound, 1);
	struct stat *status = &found->status;

	*found = (GsFound){ .path = g_strdup(path), .depth = depth };
	if (stat(path, status) < 0 && (depth == 0 || lstat(path, status) < 0)) {
		gs_fail_errno(&found->error, "%s", path);
		return found;
	}
	/* Checksum files are skipped on the command line too, since a shell's * names them. */
	if (depth > 0 || S_ISREG(status->st_mode))
		found->skipped = reason_to_skip(path, status, depth);
	if (!found->skipped && S_ISDIR(status->st_mode) &&
	    !is_unpacked_download(search->recipes, path))
		search_folder(search, found);
	return found;
}

GsFound *gs_search(const char *path, const GsRecipes *recipes, bool must_reach_all)
{
	return search_path(&(Search){ recipes, must_reach_all }, path, 0);
}

void gs_found_free(GsFound *found)
{
	if (!found)
		return;
	g_clear_pointer(&found->children, g_ptr_array_unref);
	g_clear_error(&found->error);
	g_free(found->path);
	g_free(found);
}
