/* `gpu-stack remove` withdraws packages from a channel, or brings them back. */
#include "repo/cli/cli.h"
#include "repo/publish/history.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean undo = FALSE, published = FALSE;
	const GOptionEntry own[] = {
		{ "undo", 0, 0, G_OPTION_ARG_NONE, &undo, "Bring back what was removed", NULL },
		{ "published", 0, 0, G_OPTION_ARG_NONE, &published,
		  "Take out a download although it is published, such as a patch", NULL },
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);

	if (!repository)
		return false;
	if (undo)
		return gs_cli_finish(
			cli, gs_history_restore(repository, cli->channel, cli->arguments, error));
	return gs_cli_finish(
		cli, gs_history_remove(repository, cli->channel, cli->arguments, published, error));
}

const GsCommand gs_command_remove = {
	.name = "remove",
	.arguments = "PACKAGE[:ARCH][=VERSION]...",
	.summary = "Withdraw a stack, a driver or an add-on",
	.details =
		"The packages that were built with it go too. Snapshots keep them until `prune`.\n"
		"A plain name means every architecture; PACKAGE:arm64 or PACKAGE:amd64 picks one.\n"
		"A download that still waits for another goes by its file's name.",
	.example = "gpu-stack remove --repo /srv/gpu gpu-stack-driver-580=580.82.07",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_CHANNEL |
		 GS_TAKES_DRY_RUN | GS_TAKES_MESSAGE,
	.min_arguments = 1,
	.max_arguments = GS_ANY_NUMBER,
	.run = run,
};
