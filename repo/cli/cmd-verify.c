/* `gpu-stack verify` checks the digests and signatures of public/, and that its stacks resolve. */
#include "builder/base/array.h"
#include "repo/check/verify.h"
#include "repo/cli/cli.h"

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	if (!gs_cli_parse(cli, NULL, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_READ, error);

	if (!repository)
		return false;

	g_autoptr(GPtrArray) problems = gs_verify(repository, error);

	if (!problems)
		return false;

	unsigned files = g_hash_table_size(gs_repository_manifest(repository)->files);

	if (cli->json) {
		gs_print_json(json_pack("{sb si so}", "ok", problems->len == 0, "files", files,
					"problems", gs_json_from_strings(problems)));
		return problems->len == 0;
	}
	gs_array_foreach (const char, problem, problems)
		gs_print("%s", problem);
	if (problems->len > 0)
		return gs_fail(
			error, GS_ERROR_FAILED, "%s/public has %u problem%s\n%s",
			gs_repository_folder(repository), problems->len,
			problems->len == 1 ? "" : "s",
			gs_repository_records(repository)->is_replica
				? "Delete a damaged file, and `gpu-stack mirror` fetches it again."
				: "Restore a damaged file from a replica or a backup, or delete "
				  "it and run `gpu-stack build`.");
	gs_print("OK: %u files have the signed digests, and every stack resolves.", files);
	return true;
}

const GsCommand gs_command_verify = {
	.name = "verify",
	.summary = "Check signatures, digests, and that every stack resolves",
	.example = "gpu-stack verify --repo /srv/gpu",
	.takes = GS_TAKES_REPO | GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_JSON,
	.run = run,
};
