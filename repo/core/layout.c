#include "repo/core/layout.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "repo/core/manifest.h"
#include "repo/core/record-files.h"

#include <errno.h>
#include <sys/stat.h>

#define LEFTOVER(pattern) "^(" pattern "|\\Q" GS_TEMPORARY_PREFIX "\\E.{6})\\z"

typedef struct {
	const char *name;
	/* Matches the names that a run may leave in the folder before the first commit, if any. */
	const char *leftovers;
} Place;

static const Place places[] = {
	{ "public", NULL },
	{ "keys", NULL },
	{ GS_RECORDS_FOLDER, NULL },
	{ GS_RECOVERY_FOLDER, LEFTOVER("texts|listings") },
	{ "store", LEFTOVER("packs|listings|seen\\.json|plans\\.json") },
	{ "licences", LEFTOVER("[0-9a-f]{16}\\.txt") },
	{ ".staging", LEFTOVER("tree") },
	{ ".incoming", LEFTOVER("[0-9a-f]{64}") },
	{ "lock", NULL },
};

static bool has_path(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool gs_layout_is_repository(const char *folder)
{
	/* The first commit moves a file from the first place to the second: keep this order. */
	if (gs_transaction_is_unfinished(folder) &&
	    has_path(folder, ".staging/tree/" GS_RECORDS_FOLDER))
		return true;
	return has_path(folder, GS_RECORDS_FOLDER "/repository.json") ||
	       has_path(folder, GS_RECORD_COPIES_FOLDER "/repository.json") ||
	       (has_path(folder, GS_RECORDS_FOLDER "/" GS_MANIFEST_NAME) &&
		has_path(folder, "public/gpu-stack.asc"));
}

static bool fail_without_records(const char *folder, GError **error)
{
	return gs_fail(error, GS_ERROR_FAILED,
		       "%s has a public/ but no records/; restore them, or use a new folder",
		       folder);
}

bool gs_layout_fail_missing(const char *folder, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(folder);
	g_autofree char *records = g_build_filename(folder, GS_RECORDS_FOLDER "/.", NULL);
	struct stat status;

	if (stat(records, &status) < 0 && errno == EACCES)
		return gs_fail_errno(error, "cannot read %s", folder);
	if (has_path(folder, "public/" GS_MANIFEST_NAME))
		return fail_without_records(folder, error);
	if (gs_layout_is_repository(parent))
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s is inside a repository; name the folder above it", folder);
	return gs_fail(error, GS_ERROR_FAILED,
		       "%s is not a repository; `gpu-stack sync`, `build` or `mirror` makes one",
		       folder);
}

static bool fail_foreign(const char *folder, const char *path, GError **error)
{
	if (has_path(folder, "public/" GS_MANIFEST_NAME))
		return fail_without_records(folder, error);
	return gs_fail(error, GS_ERROR_FAILED,
		       "%s is not a repository, and one would overwrite or mix with %s; "
		       "use a new folder",
		       folder, path);
}

GS_MUST_CHECK static bool check_place(const char *folder, const Place *place, GError **error)
{
	g_autofree char *path = g_build_filename(folder, place->name, NULL);
	struct stat status;

	if (lstat(path, &status) < 0)
		return true;
	if (g_str_equal(place->name, "lock"))
		return (S_ISREG(status.st_mode) && status.st_size == 0) ||
		       fail_foreign(folder, path, error);
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail_foreign(folder, path, error);

	g_autoptr(GPtrArray) names = gs_folder_list(path, error);

	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		if (!place->leftovers ||
		    !g_regex_match_simple(place->leftovers, name, G_REGEX_RAW, 0))
			return fail_foreign(folder, child, error);
	}
	return names != NULL;
}

/* The outer repository might serve the inner one's secret key, or delete its files. */
GS_MUST_CHECK static bool check_not_nested(const char *folder, GError **error)
{
	g_autofree char *above = g_strdup(folder);

	for (char *slash; (slash = strrchr(above, '/')) && slash > above;) {
		*slash = '\0';
		for (const Place *place = places; place < places + G_N_ELEMENTS(places); place++)
			if (g_str_equal(slash + 1, place->name) && gs_layout_is_repository(above))
				return gs_fail(error, GS_ERROR_FAILED,
					       "%s is inside the repository %s; name that, or use "
					       "a new folder",
					       folder, above);
	}
	return true;
}

bool gs_layout_check_unused(const char *folder, GError **error)
{
	if (!check_not_nested(folder, error))
		return false;
	for (const Place *place = places; place < places + G_N_ELEMENTS(places); place++)
		if (!check_place(folder, place, error))
			return false;
	return true;
}

GPtrArray *gs_layout_names(const char *folder)
{
	GPtrArray *names = gs_array_new(g_free);

	for (const Place *place = places; place < places + G_N_ELEMENTS(places); place++)
		if (has_path(folder, place->name))
			gs_strings_add(names, place->name);
	return names;
}
