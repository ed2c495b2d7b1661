/* `gpu-stack verify` checks the whole repository, and with --repair mends it first. */
#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/cli/terminal.h"
#include "repo/repair/repair.h"

static void append_list(GString *advice, const char *heading, const GPtrArray *items)
{
	if (items->len > 0)
		g_string_append_printf(advice, "\n%s", heading);
	gs_array_foreach (const char, item, items)
		g_string_append_printf(advice, "\n  %s", item);
}

static char *advice_for(const GsRepository *repository, const GsDamage *damage, bool repaired)
{
	g_autofree char *folder = g_shell_quote(gs_repository_folder(repository));
	GString *advice = g_string_new(NULL);

	if (!damage->needs_repair)
		return g_string_free(advice, FALSE);
	if (!repaired) {
		g_string_printf(advice,
				"\nTo repair damaged files: gpu-stack verify --repo %s --repair",
				folder);
	} else if (gs_repository_records(repository)->is_replica) {
		g_string_append(advice, "\nRun `gpu-stack mirror`, which fetches what is missing.");
	} else {
		append_list(advice, "Name these downloads, or their folder, after --repair:",
			    damage->wanted_downloads);
		append_list(advice,
			    damage->wanted_downloads->len > 0
				    ? "What is still lost then, only a backup has:"
				    : "Only a backup has these:",
			    damage->wanted_files);
	}
	return g_string_free(advice, FALSE);
}

GS_MUST_CHECK static bool report(const GsCliContext *cli, const GsRepository *repository,
				 const GsDamage *damage, const GPtrArray *repaired, GError **error)
{
	unsigned files = g_hash_table_size(gs_repository_manifest(repository)->files);
	unsigned count = damage->problems->len;

	if (cli->json) {
		json_t *object = json_pack("{sb si so}", "ok", count == 0, "files", files,
					   "problems", gs_json_from_strings(damage->problems));

		if (repaired) {
			json_object_set_new(object, "repaired", gs_json_from_strings(repaired));
			json_object_set_new(object, "needs_downloads",
					    gs_json_from_strings(damage->wanted_downloads));
			json_object_set_new(object, "needs_backup",
					    gs_json_from_strings(damage->wanted_files));
		}
		gs_print_json(object);
		return count == 0;
	}
	gs_array_foreach (const char, problem, repaired)
		gs_print("Repaired %s", problem);
	gs_array_foreach (const char, problem, damage->problems)
		gs_print("%s", problem);
	if (count == 0) {
		gs_print("OK: %u files have the signed digests, and every stack resolves.", files);
		return true;
	}
	g_autofree char *advice = advice_for(repository, damage, repaired != NULL);

	return gs_fail(error, GS_ERROR_FAILED, "%s has %u problem%s%s",
		       gs_repository_folder(repository), count, count == 1 ? "" : "s", advice);
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean repairs = FALSE;
	const GOptionEntry own[] = {
		{ "repair", 0, 0, G_OPTION_ARG_NONE, &repairs,
		  "Make what is damaged again, with the same bytes", NULL },
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GPtrArray) repaired = NULL;

	if (!gs_cli_parse(cli, own, error))
		return false;
	if (!repairs && *cli->arguments)
		return gs_fail(error, GS_ERROR_USAGE,
			       "verify does not expect \"%s\" without --repair", *cli->arguments);
	cli->options.progress = gs_terminal_progress();
	if (repairs && !(repaired = gs_repair(&cli->options, cli->arguments, error)))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_VERIFY, error);
	g_autoptr(GsDamage) damage = repository ? gs_damage_find(repository, error) : NULL;

	return damage && report(cli, repository, damage, repaired, error);
}

const GsCommand gs_command_verify = {
	.name = "verify",
	.arguments = "[PATH...]",
	.summary = "Check the whole repository, and repair it",
	.details = "With --repair, each PATH is something to repair from: a download, a folder "
		   "of them,\na replica or a backup. It says which it needs.",
	.example = "gpu-stack verify --repo /srv/gpu --repair",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_JSON,
	.max_arguments = GS_ANY_NUMBER,
	.run = run,
};
