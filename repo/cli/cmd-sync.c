/* `gpu-stack sync` makes a channel hold what a lab's file names. */
#include "builder/base/array.h"
#include "repo/cli/audit-import.h"
#include "repo/cli/fetch-options.h"
#include "repo/cli/licences.h"
#include "repo/cli/scan-options.h"
#include "repo/sync/bulletins.h"
#include "repo/sync/forecast.h"

/* Components that share a reason share a line. */
static void print_left_out(const GsLockEntry *entry)
{
	g_autoptr(GPtrArray) reasons = gs_array_new(g_free);
	const char *component;
	json_t *value;

	json_object_foreach (entry->left_out, component, value)
		gs_strings_add(reasons, json_string_value(value));
	gs_array_foreach (const char, reason, reasons) {
		g_autoptr(GPtrArray) components = g_ptr_array_new();

		json_object_foreach (entry->left_out, component, value)
			if (g_str_equal(json_string_value(value), reason))
				g_ptr_array_add(components, (char *)component);

		g_autofree char *list = gs_strings_join(components, ", ");

		gs_print("  left out (%s): %s", reason, list);
	}
}

static void print_entry(const GsLockEntry *entry)
{
	g_autofree char *line = gs_lock_entry_describe(entry, entry->wanted);
	const char *why = entry->why_absent ? entry->why_absent : "NVIDIA has none";

	if (entry->is_absent)
		gs_print("%s: left out, since %.*s", line, (int)strcspn(why, "\n"), why);
	else if (entry->is_by_hand)
		gs_print("%s: left to the lab's own downloads", line);
	else if (!*entry->release)
		gs_print("%s: the toolkit's own is the newest", line);
	else if (entry->replaced)
		gs_print("%s: %s, which is newer than %s", line, entry->release, entry->replaced);
	else
		gs_print("%s: %s", line, entry->release);
	print_left_out(entry);
}

static void print_missing(const GPtrArray *missing, bool dry_run)
{
	uint64_t total = 0;

	gs_array_foreach (const GsLockedDownload, download, missing) {
		g_autofree char *size = gs_size_text(download->size);

		total += download->size;
		if (dry_run)
			gs_print("  %s (%s)", download->url,
				 download->size ? size : "size unknown");
		if (!download->is_digest_published)
			gs_print("NVIDIA publishes no digest of %s; the lock keeps the one that it "
				 "first has.",
				 download->name);
	}

	g_autofree char *size = gs_size_text(total);

	if (missing->len > 0)
		gs_print("%s %u %s, %s.", dry_run ? "Would fetch" : "Fetching", missing->len,
			 missing->len == 1 ? "file" : "files", size);
	fflush(stdout);
}

GS_MUST_CHECK static bool print_forecast(GsSync *sync, GError **error)
{
	g_autoptr(GPtrArray) coming = gs_array_new(g_free);
	g_autoptr(GPtrArray) going = gs_array_new(g_free);

	if (!gs_sync_forecast(sync, coming, going, error))
		return false;
	gs_array_foreach (const char, text, going)
		gs_print("Would withdraw from %s: %s", gs_channel_names[sync->channel], text);
	gs_array_foreach (const char, text, coming)
		gs_print("Would publish to %s: %s", gs_channel_names[sync->channel], text);
	gs_print("A dry run makes no packages of new downloads, so the real run may still refuse "
		 "them.");
	return true;
}

/* Prints what was read in this run, and returns whether there was any. */
static bool print_downloads(const GsSync *sync)
{
	bool any = false;

	gs_array_foreach (const GsDownload, download, sync->downloads) {
		if (download->listing || download->skipped)
			gs_print_download(download);
		any |= download->listing != NULL;
	}
	return any;
}

GS_MUST_CHECK static bool carry_out(GsSync *sync, bool accepted, GError **error)
{
	bool dry_run = gs_sync_is_dry_run(sync);

	gs_array_foreach (const GsLockEntry, entry, sync->lock->entries)
		print_entry(entry);
	print_missing(sync->missing, dry_run);
	if (!gs_sync_fetch(sync, error))
		return false;

	bool has_read = print_downloads(sync);

	/* Only what the store has can be planned. */
	if (dry_run && (has_read || sync->missing->len > 0))
		return print_forecast(sync, error);
	if (!gs_licences_accept(sync->repository, sync->downloads, accepted, error))
		return false;

	g_autoptr(GsPublishResult) result = gs_sync_publish(sync, error);

	if (!result)
		return false;
	gs_print_publish_result(result, dry_run);
	if (result->snapshot == 1 && result->changed && !dry_run)
		gs_print_client_steps(sync->repository, result);
	return true;
}

/*
 * The bulletins go first, in a change of their own: hosts are then warned even if the rest fails,
 * and a new driver's changelog knows them. If they fail, the rest goes on, as it may bring a fix.
 */
GS_MUST_CHECK static bool refresh_advisories(const GsCliContext *given, const GsLabFile *lab,
					     unsigned patience, bool *is_stale, GError **error)
{
	GsCliContext cli = *given;

	/* A new address must not be published by a `sync` that then fails. */
	cli.options.url = NULL;

	g_autoptr(GsRepository) repository = gs_cli_open(&cli, GS_OPEN_CREATE, error);
	g_autoptr(GError) failure = NULL;

	if (!repository)
		return false;

	g_autoptr(GsImport) import = gs_bulletins_fetch(repository, lab, patience, &failure);

	if (import)
		gs_print_import(import, cli.options.dry_run);
	else
		gs_progress_notice(cli.options.progress, "the advisories stay as they are: %s",
				   failure->message);
	*is_stale = !import;
	return true;
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	gboolean accepted = FALSE, update = FALSE, allow_incomplete = FALSE;
	int patience = GS_DEFAULT_PATIENCE;
	const GOptionEntry own[] = {
		{ "update", 0, 0, G_OPTION_ARG_NONE, &update,
		  "Look for newer releases than those in the lock", NULL },
		GS_ACCEPT_LICENSE_OPTION(&accepted),
		{ "allow-incomplete", 0, 0, G_OPTION_ARG_NONE, &allow_incomplete,
		  "Publish a release even if it lacks parts", NULL },
		GS_RETRY_OPTION(&patience),
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error) || !gs_cli_check_patience(patience, error))
		return false;

	g_autoptr(GsLabFile) lab = gs_lab_file_load(cli->arguments[0], error);
	bool is_stale = false;

	if (!lab || (gs_yaml_is_yes(lab->root, "advisories") &&
		     !refresh_advisories(cli, lab, patience, &is_stale, error)))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_CREATE, error);

	if (!repository)
		return false;

	g_auto(GsSync) sync = { .repository = repository,
				.lab = lab,
				.channel = cli->channel,
				.is_channel_given = cli->channel_given,
				.update = update,
				.allow_incomplete = allow_incomplete,
				.patience = patience };

	return gs_sync_begin(&sync, error) && carry_out(&sync, accepted, error) &&
	       (!is_stale ||
		gs_fail(error, GS_ERROR_FAILED,
			"the advisories were not refreshed, as said above; all else is done"));
}

const GsCommand gs_command_sync = {
	.name = "sync",
	.arguments = "FILE",
	.summary = "Fetch and publish the drivers and stacks that a lab's file names",
	.details = "The lock beside FILE keeps the releases that were found, until --update.\n"
		   "What FILE no longer names is withdrawn. What `build` added stays.",
	.example = "gpu-stack sync --repo /srv/gpu lab.yaml",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_COMPRESSION |
		 GS_TAKES_CHANNEL | GS_TAKES_URL | GS_TAKES_PREFER | GS_TAKES_MESSAGE |
		 GS_TAKES_DRY_RUN,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
