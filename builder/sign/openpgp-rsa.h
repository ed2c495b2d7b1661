/*
 * This module makes OpenPGP RSA signatures in this process, with a key that has no passphrase.
 *
 * It exists for speed alone. Every rpm needs two signatures, one of them over its whole payload.
 * GnuPG starts a process for each, takes the data through a pipe and signs for one thread at a
 * time, which makes a build markedly slower.
 *
 * The signatures equal GnuPG's byte for byte, as tests/unit/test-signing.c checks. Generating keys,
 * verifying, and signing with a key that this module cannot parse are left to GnuPG (keyring.h).
 */
#pragma once

#include "builder/base/stream.h"

typedef struct GsRsaKey GsRsaKey;

/*
 * Parses an exported RSA secret key, armored or binary. Returns NULL for any other kind of key, and
 * for one with a passphrase.
 */
GS_MUST_CHECK GsRsaKey *gs_rsa_key_parse(GBytes *exported);
/* Returns 40 hex digits, in upper case. */
char *gs_rsa_key_fingerprint(const GsRsaKey *key);
void gs_rsa_key_free(GsRsaKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRsaKey, gs_rsa_key_free)

/*
 * Returns a version 4 signature packet with SHA-256. `is_text` makes it a signature of text, whose
 * line ends must be CRLF.
 */
GS_MUST_CHECK GBytes *gs_rsa_key_sign(const GsRsaKey *key, GsSource *data, bool is_text,
				      int64_t time, GError **error);
