/* `gpu-stack rejoin` lets the copies of an origin follow it again after it was restored. */
#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/cli/reissue-options.h"
#include "repo/transfer/rejoin.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean deletes_names = FALSE;
	const GOptionEntry own[] = { GS_DELETE_NAMES_OPTION(&deletes_names), G_OPTION_ENTRY_NULL };

	if (!gs_cli_parse(cli, own, error))
		return false;
	if (!*cli->arguments[0])
		return gs_fail(error, GS_ERROR_USAGE, "COPY is empty");

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);
	g_autoptr(GPtrArray) results =
		repository ? gs_rejoin(repository, cli->arguments[0], deletes_names, error) : NULL;

	if (!results)
		return false;
	gs_array_foreach (const GsPublishResult, result, results)
		gs_print_publish_result(result, cli->options.dry_run);
	if (results->len == 0)
		gs_print("The two have not parted: the copy can follow as it is.");
	return true;
}

const GsCommand gs_command_rejoin = {
	.name = "rejoin",
	.arguments = "COPY",
	.summary = "Let replicas follow again after a restore from a backup",
	.details = "COPY is a replica's public/ as a URL or a folder, a bundle, or the remote of "
		   "`push`.\n"
		   "The origin publishes again, above every release and snapshot number that the "
		   "copy knows.",
	.example = "gpu-stack rejoin --repo /srv/gpu http://replica:8080",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_DRY_RUN |
		 GS_TAKES_MESSAGE,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
