/* OpenPGP signatures with a repository's keys. */
#pragma once

#include "builder/base/stream.h"

typedef struct GsSigner GsSigner;

/* Signatures bear `time`, which must not be before a key's creation. */
GsSigner *gs_signer_new(int64_t time);
void gs_signer_free(GsSigner *signer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSigner, gs_signer_free)

/* An exported secret key. A passphrase is read from $GPU_STACK_PASSPHRASE_FILE. */
GS_MUST_CHECK bool gs_signer_add_key(GsSigner *signer, GBytes *secret, GError **error);

/*
 * A binary detached RSA/SHA-256 signature of all that `data` yields, by the first key. The
 * same key, signing time and data give the same bytes. Several threads may sign at once.
 */
GS_MUST_CHECK GBytes *gs_signer_sign_detached(GsSigner *signer, GsSource *data, GError **error);

typedef enum {
	/* Detached, by the first key alone: zypper refuses a second signature. */
	GS_SIGN_ARMORED_ONCE,
	/* Detached, by every key. */
	GS_SIGN_ARMORED,
	/* The text and the signatures of every key. */
	GS_SIGN_CLEAR,
} GsSignatureForm;

GS_MUST_CHECK GBytes *gs_signer_sign_text(GsSigner *signer, const char *text, GsSignatureForm form,
					  GError **error);
