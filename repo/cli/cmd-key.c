/* `gpu-stack key` shows, imports, rotates and retires signing keys. */
#include "builder/base/array.h"
#include "repo/cli/cli.h"
#include "repo/core/module-keys.h"
#include "repo/publish/key-rotation.h"

typedef enum {
	SHOW,
	IMPORT,
	ROTATE,
	RETIRE,
	MODULES,
	ACTION_COUNT
} Action;

static const struct {
	const char *name;
	unsigned least_files, most_files;
	GsOpenMode mode;
} actions[ACTION_COUNT] = {
	[SHOW] = { "show", 0, 0, GS_OPEN_READ },
	[IMPORT] = { "import", 1, 1, GS_OPEN_CREATE },
	[ROTATE] = { "rotate", 0, 0, GS_OPEN_CREATE },
	[RETIRE] = { "retire", 0, 0, GS_OPEN_WRITE },
	[MODULES] = { "modules", 0, 2, GS_OPEN_CREATE },
};

GS_MUST_CHECK static bool parse_action(const GsCliContext *cli, Action *action, GError **error)
{
	const char *name = cli->arguments[0] ? cli->arguments[0] : actions[SHOW].name;
	unsigned files = cli->arguments[0] ? g_strv_length(cli->arguments + 1) : 0;

	for (*action = 0; *action < ACTION_COUNT; (*action)++)
		if (g_str_equal(name, actions[*action].name) &&
		    files >= actions[*action].least_files && files <= actions[*action].most_files)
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

static void print_keys(GsRepository *repository, bool as_json)
{
	const GsRecords *records = gs_repository_records(repository);
	g_autofree char *modules = gs_module_keys_fingerprint(repository);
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
		gs_print_json(json_pack("{sO ss?}", "keys", list, "module_key", modules));
	else if (modules)
		gs_print("%s  modules  public/" GS_MODULE_CERTIFICATE_NAME, modules);
}

GS_MUST_CHECK static GPtrArray *carry_out(GsRepository *repository, Action action, char **files,
					  GError **error)
{
	/* One PEM file may hold both the key and its certificate. */
	if (action == MODULES)
		return gs_rotation_set_module_key(
			repository, files[0], files[0] && files[1] ? files[1] : files[0], error);
	return action == RETIRE ? gs_rotation_finish(repository, error)
				: gs_rotation_start(repository, files[0], error);
}

GS_MUST_CHECK static bool change_keys(GsRepository *repository, Action action, char **files,
				      GError **error)
{
	g_autoptr(GPtrArray) results = carry_out(repository, action, files, error);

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
	if (action != SHOW && !change_keys(repository, action, cli->arguments + 1, error))
		return false;
	if (gs_repository_records(repository)->is_replica)
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s is a replica; its public keys are in public/gpu-stack.asc",
			       gs_repository_folder(repository));
	if (action != SHOW && cli->options.dry_run)
		gs_print("The keys would be:");
	print_keys(repository, cli->json);
	if (gs_repository_records(repository)->signers->len > 1 && !cli->json)
		gs_print("Once every client has upgraded gpu-stack-release, run `gpu-stack key "
			 "retire`.");
	return true;
}

const GsCommand gs_command_key = {
	.name = "key",
	.arguments = "[show | import FILE | rotate | retire | modules [KEY [CERTIFICATE]]]",
	.summary = "Show the signing key, use your own, or rotate it",
	.details = "`import` takes an exported secret key and `rotate` generates one. Before the "
		   "first\n"
		   "publish it signs at once. Later, clients receive it while the old key still "
		   "signs,\n"
		   "until `retire`. Importing the present key again updates its expiry.\n"
		   "`modules` generates the key that signs prebuilt kernel modules, or takes the "
		   "site's.",
	.example = "gpu-stack key --repo /srv/gpu import lab-key.asc",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_JSON | GS_TAKES_DRY_RUN |
		 GS_TAKES_MESSAGE,
	.max_arguments = 3,
	.run = run,
};
