/* `gpu-stack rollback` offers an earlier snapshot's packages again. */
#include "repo/cli/cli.h"
#include "repo/publish/history.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	if (!gs_cli_parse(cli, NULL, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);

	if (!repository)
		return false;
	return gs_cli_finish(
		cli, gs_history_rollback(repository, cli->channel, cli->arguments[0], error));
}

const GsCommand gs_command_rollback = {
	.name = "rollback",
	.arguments = "[SNAPSHOT]",
	.summary = "Offer an earlier snapshot's packages again",
	.details =
		"Without a snapshot it goes one step back. Clients keep what they have installed.",
	.example = "gpu-stack rollback --repo /srv/gpu before-upgrade",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_CHANNEL | GS_TAKES_DRY_RUN |
		 GS_TAKES_MESSAGE,
	.max_arguments = 1,
	.run = run,
};
