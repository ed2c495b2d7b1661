#include "repo/core/layout.h"

#include "repo/core/manifest.h"
#include "repo/core/transaction.h"

static bool has_path(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool gs_layout_is_repository(const char *folder)
{
	return has_path(folder, "records") || has_path(folder, "recovery") ||
	       gs_transaction_is_unfinished(folder);
}

bool gs_layout_fail_missing(const char *folder, GError **error)
{
	if (has_path(folder, "../records/manifest"))
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s is inside a repository; name the folder above it", folder);
	return gs_fail(error, GS_ERROR_FAILED,
		       "%s is not a repository; `gpu-stack build` or `mirror` makes one", folder);
}

bool gs_layout_check_unused(const char *folder, GError **error)
{
	return !has_path(folder, "public/" GS_MANIFEST_NAME) ||
	       gs_fail(error, GS_ERROR_FAILED,
		       "%s has a public/ but no records/; restore them, or use a new folder",
		       folder);
}
