/* The steps that most commands share. */
#include "repo/cli/cli.h"
#include "repo/cli/terminal.h"
#include "repo/core/repository-private.h"

GsRepository *gs_call_open(GsCall *call, GsOpenMode mode, GError **error)
{
	call->options.reporter = gs_terminal_reporter();
	return gs_repository_open(&call->options, mode, error);
}

unsigned gs_call_snapshot(const GsCall *call, const GsRepository *repository, const char *name,
			  GError **error)
{
	if (name && call->channel_given) {
		gs_fail(error, GS_ERROR_USAGE, "give a channel or a snapshot, not both");
		return 0;
	}
	return gs_manifest_find_snapshot(repository->published,
					 name ? name : gs_channel_names[call->channel], error);
}

bool gs_call_finish(const GsCall *call, GsOutcome *outcome)
{
	if (!outcome)
		return false;
	gs_print_outcome(outcome, call->options.dry_run);
	gs_outcome_free(outcome);
	return true;
}
