/* `gpu-stack prune` deletes what no snapshot uses. */
#include "repo/cli/cli.h"
#include "repo/publish/prune.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	int keep = G_MAXINT;
	const GOptionEntry own[] = {
		{ "keep", 0, 0, G_OPTION_ARG_INT, &keep,
		  "First drop the unnamed snapshots before the latest N", "N" },
		G_OPTION_ENTRY_NULL,
	};
	GsPruneResult result;

	if (!gs_cli_parse(cli, own, error))
		return false;
	if (keep < 0)
		return gs_fail(error, GS_ERROR_USAGE, "--keep must be 0 or more");

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_WRITE, error);

	if (!repository || !gs_prune(repository, keep, &result, error))
		return false;

	g_autofree char *size = gs_size_text(result.freed_bytes);

	gs_print("%s %s. Snapshots dropped: %u, left: %u. Builds dropped: %u.",
		 cli->options.dry_run ? "Would free" : "Freed", size, result.dropped_snapshots,
		 result.kept_snapshots, result.dropped_builds);
	if (keep == G_MAXINT && result.kept_snapshots > 1)
		gs_print("Old snapshots hold on to their packages; --keep N lets them go.");
	return true;
}

const GsCommand gs_command_prune = {
	.name = "prune",
	.summary = "Delete the packages and stored downloads that no snapshot uses",
	.details = "Named snapshots and each channel's current one always stay.",
	.example = "gpu-stack prune --repo /srv/gpu --keep 10",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_DRY_RUN,
	.run = run,
};
