#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/publish/key-rotation.h"

static const char *role_of(const GsRecords *records, const GsKey *key)
{
	static const char *const roles[] = { "signing", "next" };

	for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
		if (g_strcmp0(gs_array_at(records->signers, i), key->fingerprint) == 0)
			return roles[i];
	return "retired";
}

static void print_keys(const GsRecords *records, bool as_json)
{
	g_autoptr(json_t) list = json_array();

	gs_array_foreach (const GsKey, key, records->keys) {
		g_autofree char *created = gs_time_text(key->created);
		g_autofree char *expires = key->expires ? gs_time_text(key->expires) : NULL;

		json_array_append_new(list, json_pack("{ss ss ss ss ss?}", "fingerprint",
						      key->fingerprint, "role",
						      role_of(records, key), "user", key->user,
						      "created", created, "expires", expires));
		if (!as_json)
			gs_print("%s  %-7s  expires %.10s  %s", key->fingerprint,
				 role_of(records, key), expires ? expires : "never", key->user);
	}
	if (as_json)
		gs_print_json(json_pack("{sO}", "keys", list));
}

static bool change_keys(GsRepository *repository, const char *action, const char *path,
			GError **error)
{
	g_autoptr(GPtrArray) results = g_str_equal(action, "retire")
					       ? gs_rotation_finish(repository, error)
					       : gs_rotation_start(repository, path, error);

	gs_array_foreach (const GsPublishResult, result, results)
		gs_print_publish_result(result, gs_repository_options(repository)->dry_run);
	return results != NULL;
}

static bool run(GsCliContext *cli, GError **error)
{
	if (!gs_cli_parse(cli, NULL, error))
		return false;

	const char *action = cli->arguments[0] ? cli->arguments[0] : "show";
	const char *path = cli->arguments[0] ? cli->arguments[1] : NULL;
	bool shows = g_str_equal(action, "show"), imports = g_str_equal(action, "import");
	bool rotates = g_str_equal(action, "rotate");

	if (!(imports ? path != NULL
		      : !path && (shows || rotates || g_str_equal(action, "retire"))))
		return gs_fail(error, GS_ERROR_USAGE, "key expects %s", cli->command->arguments);
	if (cli->json && !shows)
		return gs_fail(error, GS_ERROR_USAGE, "only `key show` takes --json");

	GsOpenMode mode = shows		       ? GS_OPEN_READ
			  : imports || rotates ? GS_OPEN_CREATE
					       : GS_OPEN_WRITE;
	g_autoptr(GsRepository) repository = gs_cli_open(cli, mode, error);

	if (!repository || (!shows && !change_keys(repository, action, path, error)))
		return false;
	if (gs_repository_records(repository)->is_replica)
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s is a replica; its public keys are in public/gpu-stack.asc",
			       gs_repository_folder(repository));
	if (!shows && cli->options.dry_run)
		gs_print("The keys would be:");
	print_keys(gs_repository_records(repository), cli->json);
	if (gs_repository_records(repository)->signers->len > 1 && !cli->json)
		gs_print("Once every client has upgraded gpu-stack-release, run `gpu-stack key "
			 "retire`.");
	return true;
}

const GsCommand gs_command_key = {
	.name = "key",
	.arguments = "[show | import FILE | rotate | retire]",
	.summary = "Show the signing key, use your own, or rotate it",
	.details = "`import` takes an exported secret key and `rotate` generates one. Before the "
		   "first\n"
		   "publish it signs at once. Later, clients receive it while the old key still "
		   "signs,\n"
		   "until `retire`. Importing the present key again updates its expiry.",
	.example = "gpu-stack key --repo /srv/gpu import lab-key.asc",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_JSON | GS_TAKES_DRY_RUN,
	.max_arguments = 2,
	.run = run,
};
