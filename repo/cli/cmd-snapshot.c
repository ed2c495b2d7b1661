/* `gpu-stack snapshot` lists the snapshots, and gives or deletes their names. */
#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/publish/history.h"

/* Appends the snapshot to the JSON `list`, or prints its line if `list` is NULL. */
GS_MUST_CHECK static bool list_one(GsRepository *repository, unsigned number, json_t *list,
				   GError **error)
{
	const GsManifest *manifest = gs_repository_manifest(repository);
	GsRecords *records = gs_repository_records(repository);
	const GsSnapshot *snapshot = NULL;
	g_autoptr(GPtrArray) names = gs_array_new(g_free);
	const char *current_in = NULL;

	/* A replica has no record of when or how a snapshot was made. */
	if (!records->is_replica) {
		snapshot = gs_records_snapshot(records, number, error);
		if (!snapshot)
			return false;
	}
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel] == number)
			current_in = gs_channel_names[channel];
	gs_array_foreach (const GsSnapshotName, name, manifest->names)
		if (name->snapshot == number)
			gs_strings_add(names, name->name);

	g_autofree char *time = snapshot ? gs_time_text(snapshot->time) : NULL;
	g_autofree char *joined = gs_strings_join(names, " ");
	const char *channel = snapshot ? gs_channel_names[snapshot->channel] : current_in;
	const char *action = snapshot ? snapshot->action : NULL;
	const char *author = snapshot ? snapshot->author : NULL;
	const char *message = snapshot ? snapshot->message : NULL;
	g_autofree char *line =
		g_strdup_printf("%4u  %-20s  %-7s  %-7s  %-16s  %s", number, time ? time : "-",
				channel ? channel : "-", current_in ? "current" : "",
				action ? action : "-", joined);

	if (list)
		json_array_append_new(list, json_pack("{si ss? ss? sb ss? so ss? ss?}", "number",
						      number, "time", time, "channel", channel,
						      "current", current_in != NULL, "action",
						      action, "names", gs_json_from_strings(names),
						      "author", author, "message", message));
	else if (author)
		gs_print("%s%sby %s%s%s", line, *joined ? "  " : "", author, message ? ": " : "",
			 message ? message : "");
	else
		gs_print("%s", g_strchomp(line));
	return true;
}

GS_MUST_CHECK static bool list_all(const GsCliContext *cli, GsRepository *repository,
				   GError **error)
{
	g_autoptr(GArray) numbers = gs_manifest_snapshots(gs_repository_manifest(repository));
	g_autoptr(json_t) list = cli->json ? json_array() : NULL;

	for (size_t i = 0; i < numbers->len; i++)
		if (!list_one(repository, g_array_index(numbers, unsigned, i), list, error))
			return false;
	if (list)
		gs_print_json(json_pack("{sO}", "snapshots", list));
	return true;
}

GS_MUST_CHECK static bool give_name(const GsCliContext *cli, GsRepository *repository,
				    const char *name, GError **error)
{
	unsigned number = gs_cli_snapshot(cli, repository, cli->arguments[1], error);

	if (!number || !gs_history_name(repository, name, number, error))
		return false;
	gs_print("Snapshot %u %s called %s; pin it with setup.sh --snapshot %s", number,
		 cli->options.dry_run ? "would be" : "is", name, name);
	return true;
}

GS_MUST_CHECK static bool delete_name(const GsCliContext *cli, GsRepository *repository,
				      const char *name, GError **error)
{
	if (!gs_history_name(repository, name, 0, error))
		return false;
	gs_print("%s the name %s.", cli->options.dry_run ? "Would delete" : "Deleted", name);
	return true;
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean deletes = FALSE;
	const GOptionEntry own[] = {
		{ "delete", 0, 0, G_OPTION_ARG_NONE, &deletes,
		  "Delete the name, so that `prune` may drop the snapshot", NULL },
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	const char *name = cli->arguments[0];

	if (deletes && (!name || cli->arguments[1]))
		return gs_fail(error, GS_ERROR_USAGE, "--delete takes one name");
	if (name && cli->json)
		return gs_fail(error, GS_ERROR_USAGE, "only the list of snapshots takes --json");

	g_autoptr(GsRepository) repository =
		gs_cli_open(cli, name ? GS_OPEN_WRITE : GS_OPEN_READ, error);

	if (!repository)
		return false;
	if (!name)
		return list_all(cli, repository, error);
	if (deletes)
		return delete_name(cli, repository, name, error);
	return give_name(cli, repository, name, error);
}

const GsCommand gs_command_snapshot = {
	.name = "snapshot",
	.arguments = "[NAME [SNAPSHOT]]",
	.summary = "List the snapshots, or give one a name that keeps it",
	.details = "Every publish is a numbered snapshot. NAME goes to the channel's present one, "
		   "or to\n"
		   "SNAPSHOT.",
	.example = "gpu-stack snapshot --repo /srv/gpu before-upgrade",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_CHANNEL | GS_TAKES_JSON |
		 GS_TAKES_DRY_RUN,
	.max_arguments = 2,
	.run = run,
};
