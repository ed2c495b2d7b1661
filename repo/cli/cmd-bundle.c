/* `gpu-stack bundle` packs the repository, or a subset of it, into one tar file. */
#include "repo/cli/cli.h"
#include "repo/transfer/bundle.h"

static void print_result(const GsBundleOptions *options, const GsBundleResult *result, bool dry_run)
{
	g_autofree char *size = gs_size_text(result->size);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(result->needs), "\n", -1);

	gs_print("%s %s: %u package files, %s.", dry_run ? "Would write" : "Wrote", options->path,
		 result->packages, size);
	if (!dry_run)
		gs_print("SHA-256: %s", result->sha256);
	for (char **line = lines; *line; line++)
		gs_print("%s", *line);
}

static bool fail_for_architecture(const char *name, GError **error)
{
	GsArchitectureSet all;

	gs_architecture_foreach (each)
		all.has[each] = true;

	g_autofree char *names = gs_architecture_set_text(all, " or ");

	return gs_fail(error, GS_ERROR_USAGE, "--architecture takes %s, not \"%s\"", names, name);
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	g_autofree char *since = NULL;
	g_auto(GStrv) architectures = NULL;
	g_auto(GStrv) stacks = NULL;
	GsArchitecture architecture;
	const GOptionEntry own[] = {
		{ "stack", 0, 0, G_OPTION_ARG_STRING_ARRAY, &stacks,
		  "Only this stack, and the drivers; may be repeated", "X.Y" },
		{ "architecture", 0, 0, G_OPTION_ARG_STRING_ARRAY, &architectures,
		  "Only what serves machines of this architecture", "NAME" },
		{ "since", 0, 0, G_OPTION_ARG_STRING, &since,
		  "Leave out the packages that the site got with this snapshot", "SNAPSHOT" },
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	const char *architecture_name = architectures ? architectures[0] : NULL;

	if (architecture_name && architectures[1])
		return gs_fail(error, GS_ERROR_USAGE,
			       "give --architecture once; without it, a bundle has them all");
	if (architecture_name && !gs_architecture_parse(architecture_name, &architecture))
		return fail_for_architecture(architecture_name, error);

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_READ, error);

	if (!repository)
		return false;

	const GsSubsetChoice subset = { cli->channel, stacks,
					architecture_name ? &architecture : NULL };
	GsBundleOptions options = {
		.path = cli->arguments[0],
		.subset = cli->channel_given || stacks || architecture_name ? &subset : NULL,
	};

	if (since) {
		options.since =
			gs_manifest_find_snapshot(gs_repository_manifest(repository), since, error);
		if (!options.since)
			return false;
	}
	GsBundleResult result = { 0 };
	bool written = gs_bundle_write(repository, &options, &result, error);

	if (written)
		print_result(&options, &result, cli->options.dry_run);
	g_free(result.needs);
	return written;
}

const GsCommand gs_command_bundle = {
	.name = "bundle",
	.arguments = "FILE",
	.summary = "Pack the repository into one file, for a site without a network",
	.details = "It holds every channel and snapshot or, with --channel, --stack or\n"
		   "--architecture, one channel as it is now. Unpack it with tar and run its\n"
		   "setup.sh, or import it with `mirror`.",
	.example = "gpu-stack bundle --repo /srv/gpu --stack 12.9 gpu.tar",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_CHANNEL | GS_TAKES_DRY_RUN,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
