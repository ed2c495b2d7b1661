/*
 * Loads a repository's specs and recipes, as repository.h declares. The records have a copy of the
 * lab's --specs folder, which stands in for a lost one in everything but planning downloads.
 */
#include "repo/core/repository-private.h"

/* A folder that this command names for the first time is a mistake if it is missing. */
static bool is_lost(const GsRepository *repository)
{
	const char *folder = repository->records->specs_folder;

	return *folder && !repository->has_new_specs_folder &&
	       !g_file_test(folder, G_FILE_TEST_EXISTS);
}

static GsSpecs *open_copy(const GsRepository *repository)
{
	const GsRecords *records = repository->records;

	if (records->specs_copy)
		gs_progress_notice(repository->options.progress,
				   "the --specs folder %s is missing; using the repository's copy",
				   records->specs_folder);
	else
		gs_progress_notice(
			repository->options.progress,
			"the --specs folder %s is missing, and an earlier gpu-stack kept no "
			"copy; until it is back, setup.sh, the page, gpu-doctor, "
			"gpu-stack-release and gpu-stack-catalog lose what it changed",
			records->specs_folder);
	return gs_specs_open_copy(records->specs_folder, records->specs_copy);
}

GS_MUST_CHECK static GsSpecs *open_folder(const GsRepository *repository, GError **error)
{
	GsRecords *records = repository->records;
	const char *folder = *records->specs_folder ? records->specs_folder : NULL;
	GsSpecs *specs = gs_specs_open(folder, error);

	if (!specs) {
		if (!repository->has_new_specs_folder)
			gs_fail_in(error,
				   "the repository was built with --specs %s (name its new place, "
				   "or give --specs '' to do without)",
				   folder);
		return NULL;
	}
	json_decref(records->specs_copy);
	records->specs_copy = folder ? gs_specs_copy_lab_files(specs) : NULL;
	return specs;
}

const GsSpecs *gs_repository_specs(GsRepository *repository, GError **error)
{
	if (!repository->specs)
		repository->specs = is_lost(repository) ? open_copy(repository)
							: open_folder(repository, error);
	return repository->specs;
}

const GsRecipes *gs_repository_own_recipes(GsRepository *repository, GError **error)
{
	if (!repository->recipes && gs_repository_specs(repository, error))
		repository->recipes = gs_recipes_load(repository->specs, error);
	return repository->recipes;
}

const GsRecipes *gs_repository_recipes(GsRepository *repository, GError **error)
{
	if (!is_lost(repository))
		return gs_repository_own_recipes(repository, error);
	gs_fail(error, GS_ERROR_FAILED,
		"the repository was built with --specs %s, which is missing, and this command "
		"needs its recipes; name its new place, or give --specs '' to do without",
		repository->records->specs_folder);
	return NULL;
}
