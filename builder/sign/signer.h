/*
 * A signer makes OpenPGP signatures with a repository's keys: in this process where it can
 * (openpgp-rsa.h), and otherwise through GnuPG.
 */
#pragma once

#include "builder/base/stream.h"

typedef struct GsSigner GsSigner;

/* Returns a signer without keys. It dates signatures at `time`, which no key may be newer than. */
GsSigner *gs_signer_new(int64_t time);
void gs_signer_free(GsSigner *signer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSigner, gs_signer_free)

/* Adds an exported secret key. Any passphrase is read from $GPU_STACK_PASSPHRASE_FILE. */
GS_MUST_CHECK bool gs_signer_add_key(GsSigner *signer, GBytes *secret, GError **error);
bool gs_signer_has_key(const GsSigner *signer, const char *fingerprint);

/*
 * Returns the first key's binary detached RSA/SHA-256 signature of all that `data` yields. The same
 * key, signing time and data give the same bytes. Several threads may sign at once.
 */
GS_MUST_CHECK GBytes *gs_signer_sign_detached(GsSigner *signer, GsSource *data, GError **error);

typedef enum {
	/* This is a detached signature by the first key alone, as zypper refuses a second one. */
	GS_SIGN_ARMORED_ONCE,
	/* This is a detached signature by every key. */
	GS_SIGN_ARMORED,
	/* This is the text itself, followed by a signature by every key. */
	GS_SIGN_CLEAR,
} GsSignatureForm;

/* Signs a text, and returns the armored result in the chosen form. */
GS_MUST_CHECK GBytes *gs_signer_sign_text(GsSigner *signer, const char *text, GsSignatureForm form,
					  GError **error);
