/*
 * OpenPGP signatures made in this process, with a key that has no passphrase. They equal GnuPG's
 * byte for byte, but an rpm needs two, and GnuPG would take 30 ms and a pipe for each.
 */
#pragma once

#include "builder/base/stream.h"

typedef struct GsRsaKey GsRsaKey;

/* From an exported secret key, armored or binary. NULL for any other kind, or a protected one. */
GsRsaKey *gs_rsa_key_parse(GBytes *exported);
void gs_rsa_key_free(GsRsaKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRsaKey, gs_rsa_key_free)

/* A version 4 signature packet with SHA-256. `is_text` marks data that has CRLF line ends. */
GS_MUST_CHECK GBytes *gs_rsa_key_sign(const GsRsaKey *key, GsSource *data, bool is_text,
				      int64_t time, GError **error);
