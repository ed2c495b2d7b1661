/*
 * This module generates, imports and checks OpenPGP keys, and signs and verifies with them. It uses
 * GnuPG through gpgme, in a private home.
 */
#pragma once

#include "builder/base/stream.h"

/* A GsKey describes the public half of a key. */
typedef struct {
	/* The fingerprint is 40 hex digits, in upper case. */
	char *fingerprint;
	char *user;
	int64_t created;
	/* This is 0 if the key never expires. */
	int64_t expires;
	char *armored;
} GsKey;

void gs_key_free(GsKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsKey, gs_key_free)
/* Returns the key without armor, which is the form that apt before 1.4 needs. */
GBytes *gs_key_binary(const GsKey *key);

typedef struct GsKeyring GsKeyring;

/* Returns an empty keyring. Its home and gpg-agent end with it, even if the program is killed. */
GS_MUST_CHECK GsKeyring *gs_keyring_new(GError **error);
void gs_keyring_free(GsKeyring *keyring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsKeyring, gs_keyring_free)

/*
 * Imports the public or secret keys in `data` and returns their fingerprints. Fails if it has none.
 */
GS_MUST_CHECK GPtrArray *gs_keyring_import(GsKeyring *keyring, GBytes *data, GError **error);
/*
 * Generates an RSA-4096 key that never expires. The caller owns the armored secret key in *secret.
 */
GS_MUST_CHECK GsKey *gs_keyring_generate(GsKeyring *keyring, const char *user, GBytes **secret,
					 GError **error);
/* Describes an imported key. Fails if it cannot sign, or if some client would reject it. */
GS_MUST_CHECK GsKey *gs_keyring_examine(GsKeyring *keyring, const char *fingerprint,
					GError **error);

/* Dates later signatures at `time`, and reads any passphrase from $GPU_STACK_PASSPHRASE_FILE. */
GS_MUST_CHECK bool gs_keyring_prepare_signing(GsKeyring *keyring, int64_t time, GError **error);
/* Signs like gs_rsa_key_sign(), but with any key that GnuPG can open. Threads take turns. */
GS_MUST_CHECK GBytes *gs_keyring_sign(GsKeyring *keyring, const char *fingerprint, GsSource *data,
				      bool is_text, GError **error);

/*
 * Returns the signed content, if a key whose fingerprint is in `trusted` signed it. `detached` is
 * NULL when `data` is a clear-signed text.
 */
GS_MUST_CHECK GBytes *gs_keyring_verify(GsKeyring *keyring, GBytes *data, GBytes *detached,
					const GPtrArray *trusted, GError **error);
