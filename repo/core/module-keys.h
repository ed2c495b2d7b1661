/*
 * Manages the key that signs an origin's kernel modules. The secret is in keys/, and the
 * certificate also in the records, so that a lost key is never replaced unnoticed.
 */
#pragma once

#include "builder/sign/module-key.h"
#include "repo/core/repository.h"

#define GS_MODULE_KEY_PATH "keys/modules.pem"
/* The certificate's name in public/ and in gpu-stack-catalog. */
#define GS_MODULE_CERTIFICATE_NAME "gpu-stack-modules.der"

/* Returns the certificate as DER, or NULL while there is no key. */
GBytes *gs_module_keys_certificate(const GsRepository *repository);
/* Returns its fingerprint as a new string, or NULL likewise. */
char *gs_module_keys_fingerprint(const GsRepository *repository);
/* Returns the fingerprint of the key that signed the build's modules, or NULL if it has none. */
const char *gs_build_module_key(const GsBuild *build);
/* Returns the key, which is generated if there is none yet. The repository owns it. */
GS_MUST_CHECK const GsModuleKey *gs_module_keys_get(GsRepository *repository, GError **error);
/* Stages the key in those two files in the place of the present one. */
GS_MUST_CHECK bool gs_module_keys_import(GsRepository *repository, const char *secret_path,
					 const char *certificate_path, GError **error);
