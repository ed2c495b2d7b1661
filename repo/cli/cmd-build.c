/* `gpu-stack build` reads downloads into the store and publishes their packages. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/cli/licences.h"
#include "repo/cli/scan-options.h"
#include "repo/publish/add-downloads.h"

static void print_download(const GsDownload *download)
{
	g_autoptr(GPtrArray) descriptions = gs_array_new(g_free);

	gs_array_foreach (const GsComponent, component, download->components)
		if (component->product)
			g_ptr_array_add(descriptions, gs_component_describe(component));

	g_autofree char *joined = gs_strings_join(descriptions, ", ");

	if (download->skipped)
		gs_print("%s: skipped: %s", gs_path_name(download->path), download->skipped);
	else
		gs_print("%s: %s", gs_path_name(download->path), *joined ? joined : "already read");
}

static void print_client_steps(const GsRepository *repository, const GsPublishResult *result)
{
	const char *url = gs_repository_url(repository);
	const char *stack = gs_array_at(result->stacks, result->stacks->len - 1);
	const char *part = result->drivers->len > 0 ? "" : "-toolkit";
	g_autofree char *folder = g_shell_quote(gs_repository_folder(repository));

	if (!stack)
		return;
	gs_print("%s", "");
	if (!*url) {
		url = "http://THIS-HOST:8080";
		gs_print("Serve it to the lab:");
		gs_print("  gpu-stack serve --repo %s --listen 0.0.0.0:8080", folder);
	}
	gs_print("On each client, as root:");
	gs_print("  curl -fsSO %s/setup.sh", url);
	gs_print("  sh setup.sh %s%s --fingerprint %s", url,
		 result->channel == GS_TESTING ? " --channel testing" : "", result->fingerprint);
	gs_print("  apt install gpu-stack-%s%s        # or: yum install gpu-stack-%s%s", stack,
		 part, stack, part);
}

GS_MUST_CHECK static GPtrArray *keep_downloads(GsStore *store, const GPtrArray *downloads,
					       GError **error)
{
	g_autoptr(GPtrArray) ids = gs_array_new(g_free);

	gs_array_foreach (const GsDownload, download, downloads) {
		if (download->listing && !gs_store_keep(store, download->listing, error))
			return NULL;
		if (!download->skipped)
			gs_strings_add(ids, download->id);
	}
	return g_steal_pointer(&ids);
}

/* Reads the downloads into the store, has their licences accepted, and returns their ids. */
GS_MUST_CHECK static GPtrArray *import_downloads(const GsCliContext *cli, GsRepository *repository,
						 const char *cuda, bool accepted, GError **error)
{
	g_autoptr(GsStatCache) stat_cache = gs_stat_cache_load(gs_repository_folder(repository));
	GsScanner scanner = { .recipes = gs_repository_recipes(repository, error),
			      .store = gs_repository_store(repository),
			      .cuda = cuda,
			      .stat_cache = stat_cache };

	if (!scanner.recipes)
		return NULL;

	g_autoptr(GPtrArray) downloads = gs_cli_scan(cli, &scanner, error);

	if (!downloads)
		return NULL;
	gs_array_foreach (const GsDownload, download, downloads)
		print_download(download);
	if (!gs_licences_accept(repository, downloads, accepted, error))
		return NULL;

	g_autoptr(GPtrArray) ids = keep_downloads(scanner.store, downloads, error);

	if (!ids || !gs_stat_cache_save(stat_cache, error))
		return NULL;
	return g_steal_pointer(&ids);
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean accepted = FALSE, allow_incomplete = FALSE;
	g_autofree char *cuda = NULL;
	const GOptionEntry own[] = {
		{ "accept-license", 0, 0, G_OPTION_ARG_NONE, &accepted,
		  "Accept the downloads' licences without asking", NULL },
		{ "allow-incomplete", 0, 0, G_OPTION_ARG_NONE, &allow_incomplete,
		  "Publish these downloads even if they lack parts", NULL },
		GS_CUDA_OPTION(&cuda),
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_CREATE, error);

	if (!repository)
		return false;

	g_autoptr(GPtrArray) ids = import_downloads(cli, repository, cuda, accepted, error);

	if (!ids)
		return false;

	g_autoptr(GsPublishResult) result =
		gs_add_downloads(repository, ids, cli->channel, allow_incomplete, error);

	if (!result)
		return false;
	gs_print_publish_result(result, false);
	print_client_steps(repository, result);
	return true;
}

const GsCommand gs_command_build = {
	.name = "build",
	.arguments = "PATH...",
	.summary = "Turn downloads into packages, and publish them",
	.details = "Each PATH is a download or a folder of them. What the repository holds already "
		   "stays.",
	.example = "gpu-stack build --repo /srv/gpu ~/Downloads",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_COMPRESSION |
		 GS_TAKES_CHANNEL | GS_TAKES_URL | GS_TAKES_PREFER | GS_TAKES_MESSAGE,
	.min_arguments = 1,
	.max_arguments = GS_ANY_NUMBER,
	.run = run,
};
