/* `gpu-stack redate` takes a repository's date back from the future. */
#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/cli/reissue-options.h"
#include "repo/publish/redate.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean deletes_names = FALSE, deletes_keys = FALSE;
	const GOptionEntry own[] = {
		GS_DELETE_NAMES_OPTION(&deletes_names),
		{ "delete-key", 0, 0, G_OPTION_ARG_NONE, &deletes_keys,
		  "Replace a key that was made in the future", NULL },
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);
	g_autoptr(GPtrArray) results =
		repository ? gs_redate(repository, deletes_names, deletes_keys, error) : NULL;

	if (!results)
		return false;
	gs_array_foreach (const GsPublishResult, result, results)
		gs_print_publish_result(result, cli->options.dry_run);
	if (results->len == 0)
		gs_print("No snapshot is dated in the future.");
	else if (!cli->options.dry_run)
		gs_print("Run setup.sh again on each apt or yum client that had accepted the "
			 "future index.");
	return true;
}

const GsCommand gs_command_redate = {
	.name = "redate",
	.summary = "Publish again after a date in the future was published",
	.details = "Set the clock first. It deletes the snapshots from the future, and the "
		   "channels keep\n"
		   "their content. Packages that were signed in the future take a new release.",
	.example = "gpu-stack redate --repo /srv/gpu",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_DRY_RUN |
		 GS_TAKES_MESSAGE,
	.run = run,
};
