#include "repo/cli/cli.h"
#include "repo/publish/history.h"

static bool run(GsCliContext *cli, GError **error)
{
	int keep = G_MAXINT;
	const GOptionEntry own[] = {
		{ "keep", 0, 0, G_OPTION_ARG_INT, &keep,
		  "First drop the unnamed snapshots before the latest N", "N" },
		G_OPTION_ENTRY_NULL,
	};
	GsPruned pruned;

	if (!gs_cli_parse(cli, own, error))
		return false;
	if (keep < 0)
		return gs_fail(error, GS_ERROR_USAGE, "--keep must be 0 or more");

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);

	if (!repository || !gs_history_prune(repository, keep, &pruned, error))
		return false;

	g_autofree char *size = gs_size_text(pruned.bytes);

	gs_print("%s %s. Snapshots dropped: %u, left: %u. Builds dropped: %u.",
		 cli->options.dry_run ? "Would free" : "Freed", size, pruned.snapshots,
		 pruned.spared_snapshots, pruned.builds);
	if (keep == G_MAXINT && pruned.spared_snapshots > 1)
		gs_print("Old snapshots hold on to their packages; --keep N lets them go.");
	return true;
}

const GsCommand gs_command_prune = {
	.name = "prune",
	.summary = "Delete the packages and stored downloads that no snapshot uses",
	.details = "Named snapshots and those that a channel shows always stay.",
	.example = "gpu-stack prune --repo /srv/gpu --keep 10",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_DRY_RUN,
	.run = run,
};
