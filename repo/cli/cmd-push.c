/* `gpu-stack push` copies public/ to an rclone remote. */
#include "repo/cli/cli.h"
#include "repo/transfer/push.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean deletes = FALSE;
	const GOptionEntry own[] = {
		{ "delete", 0, 0, G_OPTION_ARG_NONE, &deletes,
		  "Then delete the packages and indexes there that were pruned here", NULL },
		G_OPTION_ENTRY_NULL,
	};
	GsPushResult result = { 0 };

	if (!gs_cli_parse(cli, own, error))
		return false;
	if (!*cli->arguments[0])
		return gs_fail(error, GS_ERROR_USAGE, "REMOTE is empty");

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_READ, error);

	if (!repository || !gs_push(repository, cli->arguments[0], deletes, &result, error))
		return false;
	/* The remote is not repeated: it may hold a secret. */
	gs_print(cli->options.dry_run ? "Would bring %u files up to date, and delete %u."
				      : "%u files are up to date; %u were deleted.",
		 result.files, result.deleted);
	return true;
}

const GsCommand gs_command_push = {
	.name = "push",
	.arguments = "REMOTE",
	.summary = "Copy the repository to S3 or any other rclone remote",
	.details = "Packages go first and signed indexes last. rclone reads its usual "
		   "configuration and\n"
		   "RCLONE_* variables. Keep the bucket closed to the public: NVIDIA's licence "
		   "allows\n"
		   "a mirror inside your organisation only.",
	.example = "gpu-stack push --repo /srv/gpu s3:lab-packages/gpu",
	.takes = GS_TAKES_REPO | GS_TAKES_DRY_RUN,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
