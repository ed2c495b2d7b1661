/* `gpu-stack promote` gives stable the changes of testing. */
#include "repo/cli/cli.h"
#include "repo/publish/history.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	if (!gs_cli_parse(cli, NULL, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);

	if (!repository)
		return false;
	return gs_cli_finish(cli, gs_history_promote(repository, error));
}

const GsCommand gs_command_promote = {
	.name = "promote",
	.summary = "Give stable the changes of testing",
	.details = "Stable keeps its own changes, and what it removed or rolled back stays out.\n"
		   "Where both channels changed one thing differently, it stops and asks for "
		   "--prefer.",
	.example = "gpu-stack promote --repo /srv/gpu --dry-run",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_DRY_RUN |
		 GS_TAKES_PREFER | GS_TAKES_MESSAGE,
	.run = run,
};
