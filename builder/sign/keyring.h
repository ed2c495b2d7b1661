/* OpenPGP keys in a private GnuPG home: making, judging and verifying with them. */
#pragma once

#include "builder/base/stream.h"

/* The public half of a key. */
typedef struct {
	/* 40 hex digits, in upper case. */
	char *fingerprint;
	char *user;
	int64_t created;
	/* 0 for never. */
	int64_t expires;
	char *armored;
} GsKey;

void gs_key_free(GsKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsKey, gs_key_free)
/* The form that apt before 1.4 needs. */
GBytes *gs_key_binary(const GsKey *key);

typedef struct GsKeyring GsKeyring;

/* It knows no key yet. Its home and its gpg-agent end with it, even if the program is killed. */
GS_MUST_CHECK GsKeyring *gs_keyring_new(GError **error);
void gs_keyring_free(GsKeyring *keyring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsKeyring, gs_keyring_free)

/* Learns the public or secret keys in `data`, at least one. Returns their fingerprints. */
GS_MUST_CHECK GPtrArray *gs_keyring_import(GsKeyring *keyring, GBytes *data, GError **error);
/* Makes an RSA-4096 key that never expires, and gives the armored secret key. */
GS_MUST_CHECK GsKey *gs_keyring_generate(GsKeyring *keyring, const char *user, GBytes **secret,
					 GError **error);
/* Describes a known key. Refuses one that cannot sign, or that some client would reject. */
GS_MUST_CHECK GsKey *gs_keyring_examine(GsKeyring *keyring, const char *fingerprint,
					GError **error);

/* Signs as of `time` from now on. A passphrase is read from $GPU_STACK_PASSPHRASE_FILE. */
GS_MUST_CHECK bool gs_keyring_prepare_signing(GsKeyring *keyring, int64_t time, GError **error);
/* Like gs_rsa_key_sign(), for keys that only GnuPG can open. Threads take turns. */
GS_MUST_CHECK GBytes *gs_keyring_sign(GsKeyring *keyring, const char *fingerprint, GsSource *data,
				      bool is_text, GError **error);

/*
 * Returns what was signed, if one of the `trusted` keys (strings: fingerprints) signed it.
 * `detached` is NULL when `data` holds its own signature.
 */
GS_MUST_CHECK GBytes *gs_keyring_verify(GsKeyring *keyring, GBytes *data, GBytes *detached,
					const GPtrArray *trusted, GError **error);
