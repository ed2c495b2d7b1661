#include "repo/sync/bulletins.h"

#include "builder/base/digest.h"
#include "builder/base/http-client.h"
#include "builder/base/temporary-folder.h"

enum {
	/* The archive of 181 bulletins has 1 MiB. */
	MAX_ARCHIVE_SIZE = 256 << 20
};

GsImport *gs_bulletins_fetch(GsRepository *repository, const GsLabFile *lab, unsigned patience,
			     GError **error)
{
	const GsSpecs *specs = gs_repository_specs(repository, error);
	g_autoptr(GsWording) wording = specs ? gs_wording_load(specs, error) : NULL;
	/* It is not kept in .incoming/: its content changes, so a fetch must never be resumed. */
	g_autoptr(GsTemporaryFolder) folder = wording ? gs_temporary_folder_new(error) : NULL;

	if (!folder)
		return NULL;

	g_autofree char *path =
		g_build_filename(gs_temporary_folder_path(folder), "bulletins", NULL);
	g_autoptr(GsFetcher) fetcher = gs_fetcher_new(patience, gs_repository_progress(repository));
	g_autofree char *address = gs_lab_file_address(lab, wording->address);
	g_autofree char *shown = gs_url_without_password(address);
	const GsFetch fetch = { address, shown, path, MAX_ARCHIVE_SIZE };
	char sha256[GS_SHA256_SIZE];

	if (!gs_fetcher_get(fetcher, &fetch, NULL, sha256, error))
		return NULL;
	return gs_advisories_import(repository, wording, path, shown, error);
}
