#include "repo/cli/cli.h"
#include "repo/publish/history.h"

static bool run(GsCall *call, GError **error)
{
	if (!gs_call_parse(call, NULL, error))
		return false;

	g_autoptr(GsRepository) repository = gs_call_open(call, GS_OPEN_WRITE, error);

	return repository && gs_call_finish(call, gs_history_rollback(repository, call->channel,
								      call->arguments[0], error));
}

const GsCommand gs_command_rollback = {
	.name = "rollback",
	.arguments = "[SNAPSHOT]",
	.summary = "Offer an earlier snapshot's packages again",
	.details =
		"Without a snapshot it goes one step back. Clients keep what they have installed.",
	.example = "gpu-stack rollback --repo /srv/gpu before-upgrade",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_CHANNEL | GS_TAKES_DRY_RUN,
	.max_arguments = 1,
	.run = run,
};
