#include "repo/core/keys.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "repo/core/dates.h"
#include "repo/core/owner.h"
#include "repo/core/repository-private.h"

#include <sys/stat.h>
#include <time.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	DAY = 24 * 60 * 60,
	DAYS_OF_WARNING = 60,
	MAX_KEY_FILE_SIZE = 1 << 20,
};

const char *gs_keys_signing(const GsRepository *repository)
{
	return gs_array_at(repository->records->signers, 0);
}

GBytes *gs_keys_public(const GsRepository *repository, bool armored)
{
	GString *all = g_string_new(NULL);

	/* rpm imports only the first key of an armored block. */
	gs_array_foreach (const GsKey, key, repository->records->keys) {
		g_autoptr(GBytes) one = armored ? g_bytes_new(key->armored, strlen(key->armored))
						: gs_key_binary(key);

		g_string_append_len(all, g_bytes_get_data(one, NULL), g_bytes_get_size(one));
	}
	return g_string_free_to_bytes(all);
}

bool gs_keys_check_expiry(const GsRepository *repository, GError **error)
{
	if (!gs_dates_check(repository, error))
		return false;
	gs_array_foreach (const char, fingerprint, repository->records->signers) {
		const GsKey *key = gs_records_key(repository->records, fingerprint);
		int64_t left = key->expires - time(NULL);

		if (key->expires && left <= 0)
			return gs_fail(
				error, GS_ERROR_FAILED,
				"the key %s has expired; extend it and `gpu-stack key import` "
				"it again, or run `gpu-stack key rotate`",
				fingerprint);
		if (key->expires && left < (int64_t)DAYS_OF_WARNING * DAY)
			gs_progress_notice(
				repository->options.progress,
				"the key %s expires in %d days; extend it or rotate it while "
				"clients still trust it",
				fingerprint, (int)(left / DAY));
	}
	return true;
}

int64_t gs_keys_time(const GsRepository *repository)
{
	return MAX(repository->options.time, repository->records->last_time);
}

GBytes *gs_keys_read_file(const char *path, GError **error)
{
	g_autoptr(GBytes) content = gs_file_read(path, MAX_KEY_FILE_SIZE, error);

	if (!content)
		return NULL;

	size_t len;
	const char *data = g_bytes_get_data(content, &len);
	size_t skipped = len >= 3 && memcmp(data, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;

	return g_bytes_new_from_bytes(content, skipped, len - skipped);
}

char *gs_keys_secret_path(const char *fingerprint)
{
	return g_strdup_printf("keys/%s.asc", fingerprint);
}

bool gs_keys_load_secret(GsRepository *repository, GsSigner *signer, const char *fingerprint,
			 GError **error)
{
	g_autofree char *name = gs_keys_secret_path(fingerprint);
	g_autofree char *path = gs_transaction_locate(repository->transaction, name);
	g_autoptr(GBytes) secret = gs_keys_read_file(path, error);

	if (!secret)
		return false;
	if (!gs_signer_add_key(signer, secret, error))
		return gs_fail_in(error, "%s", path);
	return gs_signer_has_key(signer, fingerprint) ||
	       gs_fail(error, GS_ERROR_DAMAGED,
		       "%s is damaged or another key; restore it from a backup", path);
}

GsSigner *gs_keys_signer(GsRepository *repository, GError **error)
{
	const GsRecords *records = repository->records;
	int64_t time = gs_keys_time(repository);

	if (repository->signer)
		return repository->signer;
	if (!gs_dates_check_clock(repository, error))
		return NULL;
	gs_dates_note_gap(repository);
	/* A signature older than its key is invalid. */
	gs_array_foreach (const char, fingerprint, records->signers)
		time = MAX(time, gs_records_key(records, fingerprint)->created);

	g_autoptr(GsSigner) signer = gs_signer_new(time);

	gs_array_foreach (const char, fingerprint, records->signers)
		if (!gs_keys_load_secret(repository, signer, fingerprint, error))
			return NULL;
	repository->signer = g_steal_pointer(&signer);
	return repository->signer;
}

/* Accepts an imported secret key only if clients would accept it and it can really sign. */
GS_MUST_CHECK static GsKey *check_secret(GsKeyring *keyring, GBytes *secret, GError **error)
{
	g_autoptr(GPtrArray) found = gs_keyring_import(keyring, secret, error);
	g_autoptr(GsSigner) signer = gs_signer_new(time(NULL));

	if (!found)
		return NULL;
	if (found->len > 1) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it holds %u keys; export only one", found->len);
		return NULL;
	}
	g_autoptr(GsKey) key = gs_keyring_examine(keyring, found->pdata[0], error);

	if (key && gs_date_is_future(key->created)) {
		gs_fail(error, GS_ERROR_BAD_INPUT,
			"the key was made in the future, or the clock is slow; clients would "
			"refuse it");
		return NULL;
	}
	if (!key || !gs_signer_add_key(signer, secret, error))
		return NULL;

	g_autoptr(GBytes) trial = gs_signer_sign_text(signer, "trial", GS_SIGN_ARMORED, error);

	if (!trial)
		return NULL;
	return g_steal_pointer(&key);
}

GS_MUST_CHECK static GsKey *import_or_generate(const GsRepository *repository, const char *path,
					       GBytes **secret, GError **error)
{
	g_autoptr(GsKeyring) keyring = gs_keyring_new(error);

	if (!keyring)
		return NULL;
	if (!path) {
		gs_progress_notice(repository->options.progress,
				   "generating an RSA-4096 signing key");
		return gs_keyring_generate(keyring, "gpu-stack repository", secret, error);
	}
	*secret = gs_keys_read_file(path, error);
	if (!*secret)
		return NULL;

	GsKey *key = check_secret(keyring, *secret, error);

	if (!key)
		gs_fail_in(error, "%s", path);
	return key;
}

bool gs_keys_stage_secret(GsRepository *repository, const char *name, GBytes *secret,
			  GError **error)
{
	bool is_shared = gs_owner_shares(repository->folder);

	if (is_shared)
		gs_progress_notice(repository->options.progress,
				   "%s is shared, so everyone in its group can read the secret key",
				   repository->folder);
	return gs_transaction_write(repository->transaction, name, g_bytes_get_data(secret, NULL),
				    g_bytes_get_size(secret), is_shared ? 0640 : 0600, error);
}

const GsKey *gs_keys_add(GsRepository *repository, const char *path, GError **error)
{
	if (!gs_dates_check_clock(repository, error))
		return NULL;

	g_autoptr(GBytes) secret = NULL;
	g_autoptr(GsKey) key = import_or_generate(repository, path, &secret, error);
	GPtrArray *keys = repository->records->keys;
	unsigned position = keys->len;
	g_autofree char *name = key ? gs_keys_secret_path(key->fingerprint) : NULL;

	if (!key || !gs_keys_stage_secret(repository, name, secret, error))
		return NULL;
	/* A key that is imported again, to extend its expiry, keeps its place in the list. */
	if (g_ptr_array_find(keys, gs_records_key(repository->records, key->fingerprint),
			     &position))
		g_ptr_array_remove_index(keys, position);
	g_ptr_array_insert(keys, position, key);
	return g_steal_pointer(&key);
}

void gs_keys_retire(GsRepository *repository, const char *fingerprint)
{
	g_autofree char *name = gs_keys_secret_path(fingerprint);

	gs_transaction_remove(repository->transaction, name);
	gs_strings_remove(repository->records->signers, fingerprint);
}

void gs_keys_delete(GsRepository *repository, const char *fingerprint)
{
	GsKey *key = gs_records_key(repository->records, fingerprint);

	gs_keys_retire(repository, key->fingerprint);
	g_ptr_array_remove(repository->records->keys, key);
}
