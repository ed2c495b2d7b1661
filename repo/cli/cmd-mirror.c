/* `gpu-stack mirror` makes or updates a replica. */
#include "repo/cli/cli.h"
#include "repo/cli/fetch-options.h"
#include "repo/transfer/mirror.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	g_autofree char *key = NULL;
	int patience = GS_DEFAULT_PATIENCE;
	const GOptionEntry own[] = {
		{ "key", 0, 0, G_OPTION_ARG_FILENAME, &key,
		  "The origin's public key, got by a way that you trust", "FILE" },
		GS_RETRY_OPTION(&patience),
		G_OPTION_ENTRY_NULL,
	};
	GsMirrorResult result;

	if (!gs_cli_parse(cli, own, error) || !gs_cli_check_patience(patience, error))
		return false;
	if (!key)
		return gs_fail(
			error, GS_ERROR_USAGE,
			"mirror needs --key FILE: a copy of the origin's public/gpu-stack.asc");

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_REPLICA, error);

	if (!repository || !gs_mirror(repository, cli->arguments[0], key, patience, &result, error))
		return false;

	g_autofree char *size = gs_size_text(result.bytes);
	bool dry_run = cli->options.dry_run;

	if (result.changed)
		gs_print("%s %u files, %s.", dry_run ? "Would fetch" : "Fetched", result.files,
			 size);
	else
		gs_print("Nothing changed.");
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (gs_repository_next_manifest(repository)->channels[channel])
			gs_print("%s %s at snapshot %u.", gs_channel_names[channel],
				 dry_run ? "would be" : "is",
				 gs_repository_next_manifest(repository)->channels[channel]);
	return true;
}

const GsCommand gs_command_mirror = {
	.name = "mirror",
	.arguments = "URL|BUNDLE",
	.summary = "Make or update a verified replica of another repository",
	.details = "It fetches only what is new, resumes after an interruption, and needs no "
		   "secret key.\n"
		   "With a bundle, --dry-run checks the signature and the digests of what is new.",
	.example = "gpu-stack mirror --repo /srv/gpu --key origin.asc http://origin:8080",
	.takes = GS_TAKES_REPO | GS_TAKES_JOBS | GS_TAKES_DRY_RUN,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
