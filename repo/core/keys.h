/* An origin's keys: the secret halves in keys/, the public ones in the records. */
#pragma once

#include "repo/core/repository.h"

/* NULL before the first key exists. */
const char *gs_keys_signing(const GsRepository *repository);
/* Every public key, retired ones too, armored one by one or binary. */
GBytes *gs_keys_public(const GsRepository *repository, bool armored);
/* Refuses an expired key, and gives notice of one that soon will be. */
GS_MUST_CHECK bool gs_keys_check_expiry(const GsRepository *repository, GError **error);

/* The time of what is published now; it never goes back, or clients would keep their old index. */
int64_t gs_keys_time(const GsRepository *repository);
/* Ready to sign with the present keys. The repository owns it. */
GS_MUST_CHECK GsSigner *gs_keys_signer(GsRepository *repository, GError **error);

/* Stages the secret key in the file at `path`, or with NULL a new one. It does not sign yet. */
GS_MUST_CHECK const GsKey *gs_keys_add(GsRepository *repository, const char *path, GError **error);
/* Deletes the secret half; clients keep the public one, for the snapshots it signed. */
void gs_keys_retire(GsRepository *repository, const char *fingerprint);

/* A key file of any form, which must be small. */
GS_MUST_CHECK GBytes *gs_keys_read_file(const char *path, GError **error);
