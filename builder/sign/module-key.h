/* This module holds the X.509 key that signs kernel modules, and signs them as the kernel expects.
 */
#pragma once

#include "builder/base/error.h"

typedef struct GsModuleKey GsModuleKey;

/* Returns a new RSA key with a self-signed certificate that is good for modules only. */
GS_MUST_CHECK GsModuleKey *gs_module_key_generate(GError **error);
/* Each argument is PEM or DER, and both may be the same PEM. Refuses a key that kernels would. */
GS_MUST_CHECK GsModuleKey *gs_module_key_parse(GBytes *secret, GBytes *certificate, GError **error);
void gs_module_key_free(GsModuleKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsModuleKey, gs_module_key_free)

/* Returns the secret key and the certificate as one PEM text. */
GBytes *gs_module_key_pem(const GsModuleKey *key);
/* Returns the certificate as DER, which is what mokutil takes. */
GBytes *gs_module_key_certificate(const GsModuleKey *key);
/* Returns the SHA-1 of such a certificate in capitals, by which shim and mokutil show it. */
char *gs_certificate_fingerprint(GBytes *certificate);

/*
 * Returns the module with this key's signature in the place of any that it has. `kernel` is the
 * release that it is for. The same arguments give the same bytes.
 */
GS_MUST_CHECK GBytes *gs_module_key_sign(const GsModuleKey *key, GBytes *module, const char *kernel,
					 GError **error);
