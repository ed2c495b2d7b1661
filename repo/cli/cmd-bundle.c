#include "repo/cli/cli.h"
#include "repo/transfer/bundle.h"

static void print_result(const GsBundleOptions *options, const GsBundled *bundled, bool dry_run)
{
	g_autofree char *size = gs_size_text(bundled->size);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(bundled->needs), "\n", -1);

	gs_print("%s %s: %u package files, %s.", dry_run ? "Would write" : "Wrote", options->path,
		 bundled->packages, size);
	if (!dry_run)
		gs_print("SHA-256: %s", bundled->sha256);
	for (char **line = lines; *line; line++)
		gs_print("%s", *line);
}

static bool run(GsCliContext *cli, GError **error)
{
	g_autofree char *since = NULL;
	g_auto(GStrv) stacks = NULL;
	const GOptionEntry own[] = {
		{ "stack", 0, 0, G_OPTION_ARG_STRING_ARRAY, &stacks,
		  "Only this stack, and the drivers; may be repeated", "X.Y" },
		{ "since", 0, 0, G_OPTION_ARG_STRING, &since,
		  "Leave out the packages that the site got with this snapshot", "SNAPSHOT" },
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_READ, error);

	if (!repository)
		return false;

	const GsBundleOptions options = {
		.path = cli->arguments[0],
		.since = since ? gs_manifest_find_snapshot(gs_repository_manifest(repository),
							   since, error)
			       : 0,
		.is_subset = stacks || cli->channel_given,
		.channel = cli->channel,
		.stacks = stacks,
	};
	GsBundled bundled = { 0 };
	bool written =
		(!since || options.since) && gs_bundle_write(repository, &options, &bundled, error);

	if (written)
		print_result(&options, &bundled, cli->options.dry_run);
	g_free(bundled.needs);
	return written;
}

const GsCommand gs_command_bundle = {
	.name = "bundle",
	.arguments = "FILE",
	.summary = "Pack the repository into one file, for a site without a network",
	.details = "It holds every channel and snapshot or, with --channel or --stack, one channel "
		   "as it\n"
		   "is now. Unpack it with tar and run its setup.sh, or import it with `mirror`.",
	.example = "gpu-stack bundle --repo /srv/gpu --stack 8.0 gpu.tar",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_CHANNEL | GS_TAKES_DRY_RUN,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
