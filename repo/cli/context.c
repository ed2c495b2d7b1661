/* Implements the steps that most commands share, which cli.h declares. */
#include "repo/cli/cli.h"
#include "repo/cli/terminal.h"

GsRepository *gs_cli_open(GsCliContext *cli, GsOpenMode mode, GError **error)
{
	cli->options.progress = gs_terminal_progress();
	return gs_repository_open(&cli->options, mode, error);
}

unsigned gs_cli_snapshot(const GsCliContext *cli, const GsRepository *repository, const char *name,
			 GError **error)
{
	if (name && cli->channel_given) {
		gs_fail(error, GS_ERROR_USAGE, "give a channel or a snapshot, not both");
		return 0;
	}
	return gs_manifest_find_snapshot(gs_repository_manifest(repository),
					 name ? name : gs_channel_names[cli->channel], error);
}

bool gs_cli_finish(const GsCliContext *cli, GsPublishResult *result)
{
	if (!result)
		return false;
	gs_print_publish_result(result, cli->options.dry_run);
	gs_publish_result_free(result);
	return true;
}
