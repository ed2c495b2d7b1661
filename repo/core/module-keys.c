#include "repo/core/module-keys.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/core/repository-private.h"

GBytes *gs_module_keys_certificate(const GsRepository *repository)
{
	size_t len;

	if (!repository->records->module_certificate)
		return NULL;

	void *der = g_base64_decode(repository->records->module_certificate, &len);

	return g_bytes_new_take(der, len);
}

char *gs_module_keys_fingerprint(const GsRepository *repository)
{
	g_autoptr(GBytes) certificate = gs_module_keys_certificate(repository);

	return certificate ? gs_certificate_fingerprint(certificate) : NULL;
}

const char *gs_build_module_key(const GsBuild *build)
{
	gs_array_foreach (const char, line, build->catalog)
		if (g_str_has_prefix(line, "kmod "))
			return strrchr(line, ' ') + 1;
	return NULL;
}

static char *certificate_text(const GsModuleKey *key)
{
	g_autoptr(GBytes) der = gs_module_key_certificate(key);

	return g_base64_encode(g_bytes_get_data(der, NULL), g_bytes_get_size(der));
}

/* Takes the key over. */
GS_MUST_CHECK static bool adopt(GsRepository *repository, GsModuleKey *key, GError **error)
{
	g_autoptr(GBytes) pem = gs_module_key_pem(key);

	gs_module_key_free(repository->module_key);
	repository->module_key = key;
	g_free(repository->records->module_certificate);
	repository->records->module_certificate = certificate_text(key);
	return repository->options.dry_run ||
	       gs_keys_stage_secret(repository, GS_MODULE_KEY_PATH, pem, error);
}

GS_MUST_CHECK static bool generate(GsRepository *repository, GError **error)
{
	/* This happens when a backup from before the key has taken in a replica's later state. */
	if (gs_manifest_file(repository->manifest, GS_MODULE_CERTIFICATE_NAME))
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "the key of public/" GS_MODULE_CERTIFICATE_NAME
			       " is lost; give it, or another, to `gpu-stack key modules`");
	gs_progress_notice(repository->options.progress,
			   "generating the key for kernel modules; hosts with Secure Boot enrol "
			   "public/" GS_MODULE_CERTIFICATE_NAME " once");

	GsModuleKey *key = gs_module_key_generate(error);

	return key && adopt(repository, key, error);
}

GS_MUST_CHECK static bool load(GsRepository *repository, GError **error)
{
	g_autofree char *path = gs_transaction_locate(repository->transaction, GS_MODULE_KEY_PATH);
	g_autoptr(GBytes) pem = gs_keys_read_file(path, error);

	if (!pem)
		return gs_fail_in(error, "the key for kernel modules is needed");

	g_autoptr(GsModuleKey) key = gs_module_key_parse(pem, pem, NULL);
	g_autofree char *certificate = key ? certificate_text(key) : NULL;

	if (g_strcmp0(certificate, repository->records->module_certificate) != 0)
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "%s is damaged or another key; restore it from a backup", path);
	repository->module_key = g_steal_pointer(&key);
	return true;
}

const GsModuleKey *gs_module_keys_get(GsRepository *repository, GError **error)
{
	if (!repository->module_key &&
	    !(repository->records->module_certificate ? load : generate)(repository, error))
		return NULL;
	return repository->module_key;
}

bool gs_module_keys_import(GsRepository *repository, const char *secret_path,
			   const char *certificate_path, GError **error)
{
	g_autoptr(GBytes) secret = gs_keys_read_file(secret_path, error);
	g_autoptr(GBytes) certificate = secret ? gs_keys_read_file(certificate_path, error) : NULL;

	if (!certificate)
		return false;

	GsModuleKey *key = gs_module_key_parse(secret, certificate, error);

	if (!key)
		return gs_fail_in(error, "%s with %s", secret_path, certificate_path);
	return adopt(repository, key, error);
}
