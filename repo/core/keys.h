/* Manages an origin's OpenPGP keys. Secret keys are in keys/, and public keys in the records. */
#pragma once

#include "builder/sign/signer.h"
#include "repo/core/repository.h"

/* Returns the signing key's fingerprint, or NULL before the first key exists. */
const char *gs_keys_signing(const GsRepository *repository);
/* Returns every public key, retired ones too, either binary or as one armored block each. */
GBytes *gs_keys_public(const GsRepository *repository, bool armored);
/* Fails like gs_dates_check(), or if a key that signs has expired. Notes one that soon will. */
GS_MUST_CHECK bool gs_keys_check_expiry(const GsRepository *repository, GError **error);

/* Returns the date to publish with. It never goes back, or clients would keep their old index. */
int64_t gs_keys_time(const GsRepository *repository);
/* Returns the path of a secret key, relative to the repository's folder. */
char *gs_keys_secret_path(const char *fingerprint);
/* Adds a secret key to the signer. Fails unless its file holds that very key. */
GS_MUST_CHECK bool gs_keys_load_secret(GsRepository *repository, GsSigner *signer,
				       const char *fingerprint, GError **error);
/* Returns a signer with the keys that sign at its first call. The repository owns it. */
GS_MUST_CHECK GsSigner *gs_keys_signer(GsRepository *repository, GError **error);

/*
 * Stages the secret key in the file at `path`, or a generated one if `path` is NULL. The records
 * own the result. The key does not sign until the caller adds it to the records' signers.
 */
GS_MUST_CHECK const GsKey *gs_keys_add(GsRepository *repository, const char *path, GError **error);
/* Deletes the secret key. The public key stays, so that clients can check older snapshots. */
void gs_keys_retire(GsRepository *repository, const char *fingerprint);
/* Deletes the public key as well. */
void gs_keys_delete(GsRepository *repository, const char *fingerprint);

/* Stages a file that only those who publish may read. `name` is relative to the folder. */
GS_MUST_CHECK bool gs_keys_stage_secret(GsRepository *repository, const char *name, GBytes *secret,
					GError **error);
/* Reads a public or secret key file of at most 1 MiB, without any byte order mark. */
GS_MUST_CHECK GBytes *gs_keys_read_file(const char *path, GError **error);
