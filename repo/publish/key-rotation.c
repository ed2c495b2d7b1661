#include "repo/publish/key-rotation.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/core/module-keys.h"
#include "repo/publish/publish.h"
#include "repo/publish/reissue.h"

#include <time.h>

GS_MUST_CHECK static GPtrArray *republish(GsRepository *repository, GError **error)
{
	g_autoptr(GPtrArray) results = gs_reissue_prepare(repository, "key", error);

	if (!results || !gs_publish_commit(repository, error))
		return NULL;
	return g_steal_pointer(&results);
}

GPtrArray *gs_rotation_start(GsRepository *repository, const char *path, GError **error)
{
	GsRecords *records = gs_repository_records(repository);
	const GsKey *key = gs_keys_add(repository, path, error);

	if (!key)
		return NULL;
	if (gs_strings_contain(records->signers, key->fingerprint))
		return republish(repository, error);
	if (records->signers->len > 1) {
		gs_fail(error, GS_ERROR_FAILED,
			"a rotation to %s is under way; finish it with `gpu-stack key retire`",
			(char *)records->signers->pdata[1]);
		return NULL;
	}
	/* No client needs the public half of a key that never signed anything. */
	if (records->signers->len > 0 && records->last_snapshot == 0)
		gs_keys_delete(repository, gs_keys_signing(repository));
	gs_strings_add(records->signers, key->fingerprint);

	const GsKey *old = gs_records_key(records, gs_keys_signing(repository));

	if (!old->expires || old->expires > time(NULL))
		return republish(repository, error);
	gs_progress_notice(gs_repository_progress(repository),
			   "the old key has expired and cannot vouch for the new one: run setup.sh "
			   "again on every client");
	return gs_rotation_finish(repository, error);
}

/* A routine upgrade would bring them to hosts that have not enrolled the new key. */
GS_MUST_CHECK static bool require_no_modules(GsRepository *repository, GError **error)
{
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		GsSnapshot *current;

		if (!gs_repository_current_snapshot(repository, channel, &current, error))
			return false;
		gs_array_foreach (const GsBuild, build, current ? current->builds : NULL)
			if (gs_build_module_key(build))
				return gs_fail(
					error, GS_ERROR_FAILED,
					"the present key signed %s, which hosts would get again "
					"with the new one; enrol that on them, and `gpu-stack "
					"remove` each -kmod- package first",
					build->name);
	}
	return true;
}

GPtrArray *gs_rotation_set_module_key(GsRepository *repository, const char *secret,
				      const char *certificate, GError **error)
{
	g_autoptr(GBytes) before = gs_module_keys_certificate(repository);

	if (secret ? !gs_module_keys_import(repository, secret, certificate, error)
		   : !gs_module_keys_get(repository, error))
		return NULL;

	g_autoptr(GBytes) after = gs_module_keys_certificate(repository);

	if (before && !g_bytes_equal(before, after) && !require_no_modules(repository, error))
		return NULL;
	return republish(repository, error);
}

GPtrArray *gs_rotation_finish(GsRepository *repository, GError **error)
{
	const GsManifest *published = gs_repository_manifest(repository);

	if (gs_repository_records(repository)->signers->len < 2) {
		gs_fail(error, GS_ERROR_FAILED,
			"no key is waiting to take over; start with `gpu-stack key rotate`");
		return NULL;
	}
	const char *old = gs_keys_signing(repository);
	g_autofree char *name = g_strconcat("key-", old + strlen(old) - 8, NULL);

	/*
	 * The last snapshot that the old key signed has a gpu-stack-release with the new key. A
	 * name keeps it for the clients that missed the rotation.
	 */
	gs_manifest_set_name(gs_repository_next_manifest(repository), name,
			     published->channels[GS_STABLE] ? published->channels[GS_STABLE]
							    : published->channels[GS_TESTING]);
	gs_keys_retire(repository, old);
	gs_array_foreach (GsBuild, build, gs_repository_records(repository)->builds)
		build->superseded = true;
	return republish(repository, error);
}
