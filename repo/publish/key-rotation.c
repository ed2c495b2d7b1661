#include "repo/publish/key-rotation.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/publish/publish.h"

#include <time.h>

/* With `rebuilds`, packages are planned and written again; otherwise they stay as they are. */
GS_MUST_CHECK static GPtrArray *republish(GsRepository *repository, bool rebuilds, GError **error)
{
	g_autoptr(GPtrArray) results = gs_array_new(gs_publish_result_free);

	if (!gs_keys_check_expiry(repository, error))
		return NULL;
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		GsSnapshot *current;

		if (!gs_repository_current_snapshot(repository, channel, &current, error))
			return NULL;
		if (!current)
			continue;

		GsSnapshot *next = gs_snapshot_new(current, channel, "key");

		next->parent = current->parent;

		GsPublishResult *result =
			gs_publish_prepare(repository, next, rebuilds ? NULL : current, error);

		if (!result)
			return NULL;
		g_ptr_array_add(results, result);
	}
	if (!gs_publish_commit(repository, error))
		return NULL;
	return g_steal_pointer(&results);
}

/* No client needs the public half of a key that never signed anything. */
static void delete_unused_key(GsRepository *repository, const char *fingerprint)
{
	GsKey *key = gs_records_key(gs_repository_records(repository), fingerprint);

	gs_keys_retire(repository, key->fingerprint);
	g_ptr_array_remove(gs_repository_records(repository)->keys, key);
}

GPtrArray *gs_rotation_start(GsRepository *repository, const char *path, GError **error)
{
	GsRecords *records = gs_repository_records(repository);
	const GsKey *key = gs_keys_add(repository, path, error);

	if (!key)
		return NULL;
	if (gs_strings_contain(records->signers, key->fingerprint))
		return republish(repository, false, error);
	if (records->signers->len > 1) {
		gs_fail(error, GS_ERROR_FAILED,
			"a rotation to %s is under way; finish it with `gpu-stack key retire`",
			(char *)records->signers->pdata[1]);
		return NULL;
	}
	if (records->signers->len > 0 && records->last_snapshot == 0)
		delete_unused_key(repository, gs_keys_signing(repository));
	gs_strings_add(records->signers, key->fingerprint);

	const GsKey *old = gs_records_key(records, gs_keys_signing(repository));

	if (!old->expires || old->expires > time(NULL))
		return republish(repository, false, error);
	gs_progress_notice(gs_repository_progress(repository),
			   "the old key has expired and cannot vouch for the new one: run setup.sh "
			   "again on every client");
	return gs_rotation_finish(repository, error);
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
	return republish(repository, true, error);
}
