/* `gpu-stack key` shows, imports, rotates and retires signing keys. */
#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/publish/key-rotation.h"

typedef enum {
	SHOW,
	IMPORT,
	ROTATE,
	RETIRE,
	ACTION_COUNT
} Action;

static const struct {
	const char *name;
	bool takes_file;
	GsOpenMode mode;
} actions[ACTION_COUNT] = {
	[SHOW] = { "show", false, GS_OPEN_READ },
	[IMPORT] = { "import", true, GS_OPEN_CREATE },
	[ROTATE] = { "rotate", false, GS_OPEN_CREATE },
	[RETIRE] = { "retire", false, GS_OPEN_WRITE },
};

GS_MUST_CHECK static bool parse_action(const GsCliContext *cli, Action *action, GError **error)
{
	const char *name = cli->arguments[0] ? cli->arguments[0] : actions[SHOW].name;
	bool has_file = g_strv_length(cli->arguments) > 1;

	for (*action = 0; *action < ACTION_COUNT; (*action)++)
		if (g_str_equal(name, actions[*action].name) &&
		    has_file == actions[*action].takes_file)
			return true;
	return gs_fail(error, GS_ERROR_USAGE, "key expects %s", cli->command->arguments);
}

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

GS_MUST_CHECK static bool change_keys(GsRepository *repository, Action action, const char *path,
				      GError **error)
{
	g_autoptr(GPtrArray) results = action == RETIRE
					       ? gs_rotation_finish(repository, error)
					       : gs_rotation_start(repository, path, error);

	if (!results)
		return false;
	gs_array_foreach (const GsPublishResult, result, results)
		gs_print_publish_result(result, gs_repository_options(repository)->dry_run);
	return true;
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	Action action;

	if (!gs_cli_parse(cli, NULL, error) || !parse_action(cli, &action, error))
		return false;
	if (cli->json && action != SHOW)
		return gs_fail(error, GS_ERROR_USAGE, "only `key show` takes --json");

	g_autoptr(GsRepository) repository = gs_cli_open(cli, actions[action].mode, error);

	if (!repository)
		return false;
	if (action != SHOW && !change_keys(repository, action, cli->arguments[1], error))
		return false;
	if (gs_repository_records(repository)->is_replica)
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s is a replica; its public keys are in public/gpu-stack.asc",
			       gs_repository_folder(repository));
	if (action != SHOW && cli->options.dry_run)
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
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_JSON | GS_TAKES_DRY_RUN |
		 GS_TAKES_MESSAGE,
	.max_arguments = 2,
	.run = run,
};
