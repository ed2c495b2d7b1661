#include "builder/sign/module-key.h"

#include "builder/base/digest.h"
#include "builder/base/text.h"

#include <openssl/cms.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#define MARKER "~Module signature appended~\n"
#define FIRST_KERNEL_WITH_CMS "4.3"

enum {
	/* Some releases of shim hang on a longer key in their list. */
	KEY_BITS = 2048,
	SERIAL_BITS = 127,
	DAYS_VALID = 36500,
	/* The kernel's numbers for these. */
	ALGORITHM_RSA = 1,
	HASH_SHA256 = 4,
	SIGNER_X509 = 1,
	SIGNER_CMS = 2,
};

struct GsModuleKey {
	EVP_PKEY *secret;
	X509 *certificate;
};

/* This stands between a signature and the marker. */
typedef struct {
	uint8_t algorithm, hash, signer_type, name_length, key_id_length, padding[3];
	uint32_t signature_length_be;
} Trailer;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CMS_ContentInfo, CMS_ContentInfo_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)

void gs_module_key_free(GsModuleKey *key)
{
	if (!key)
		return;
	EVP_PKEY_free(key->secret);
	X509_free(key->certificate);
	g_free(key);
}

static bool fail_in_libcrypto(const char *action, GError **error)
{
	const char *reason = ERR_reason_error_string(ERR_get_error());

	return gs_fail(error, GS_ERROR_FAILED, "cannot %s: %s", action,
		       reason ? reason : "libcrypto gives no reason");
}

static bool add_extension(X509 *certificate, int kind, const char *value)
{
	X509V3_CTX context;

	X509V3_set_ctx(&context, certificate, certificate, NULL, NULL, 0);

	g_autoptr(X509_EXTENSION) extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);

	return extension && X509_add_ext(certificate, extension, -1);
}

static bool fill_certificate(X509 *certificate, EVP_PKEY *secret)
{
	X509_NAME *subject = X509_get_subject_name(certificate);
	g_autoptr(BIGNUM) serial = BN_new();
	/* The number tells two repositories' keys apart in shim's dialogue. */
	g_autofree char *name = g_strdup_printf("gpu-stack modules %08x", g_random_int());

	return X509_set_version(certificate, 2) &&
	       BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
	       BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
	       X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_ASC,
					  (unsigned char *)name, -1, -1, 0) &&
	       X509_set_issuer_name(certificate, subject) &&
	       /* Kernels before 4.3 compare this with a clock that may be in local time. */
	       X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
	       X509_time_adj_ex(X509_getm_notAfter(certificate), DAYS_VALID, 0, NULL) &&
	       X509_set_pubkey(certificate, secret) &&
	       add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
	       add_extension(certificate, NID_key_usage, "digitalSignature") &&
	       add_extension(certificate, NID_subject_key_identifier, "hash") &&
	       /* shim boots no kernel that a key with the second purpose has signed. */
	       add_extension(certificate, NID_ext_key_usage,
			     "codeSigning,1.3.6.1.4.1.2312.16.1.2") &&
	       X509_sign(certificate, secret, EVP_sha256()) > 0;
}

GsModuleKey *gs_module_key_generate(GError **error)
{
	g_autoptr(GsModuleKey) key = g_new0(GsModuleKey, 1);
	g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_id(EVP_PKEY_RSA, NULL);

	key->certificate = X509_new();
	if (EVP_PKEY_keygen_init(context) > 0 &&
	    EVP_PKEY_CTX_set_rsa_keygen_bits(context, KEY_BITS) > 0 &&
	    EVP_PKEY_keygen(context, &key->secret) > 0 &&
	    fill_certificate(key->certificate, key->secret))
		return g_steal_pointer(&key);
	fail_in_libcrypto("generate the module key", error);
	return NULL;
}

static BIO *open_bytes(GBytes *bytes)
{
	size_t len;
	const void *data = g_bytes_get_data(bytes, &len);

	return BIO_new_mem_buf(len ? data : "", (int)len);
}

static GBytes *bytes_written(BIO *memory)
{
	char *data;
	long len = BIO_get_mem_data(memory, &data);

	return g_bytes_new(data, len);
}

GS_MUST_CHECK static bool check_key(const GsModuleKey *key, GError **error)
{
	const char *fault = NULL;

	if (!key->secret)
		fault = "found no secret key without a passphrase; `openssl pkey` removes one";
	else if (!key->certificate)
		fault = "found no X.509 certificate";
	else if (EVP_PKEY_base_id(key->secret) != EVP_PKEY_RSA ||
		 EVP_PKEY_bits(key->secret) < KEY_BITS)
		fault = "a module key must be RSA, of 2048 bits or more";
	else if (!X509_check_private_key(key->certificate, key->secret))
		fault = "the certificate is not that key's";
	ERR_clear_error();
	return !fault || gs_fail(error, GS_ERROR_BAD_INPUT, "%s", fault);
}

GsModuleKey *gs_module_key_parse(GBytes *secret, GBytes *certificate, GError **error)
{
	g_autoptr(GsModuleKey) key = g_new0(GsModuleKey, 1);
	g_autoptr(BIO) secret_pem = open_bytes(secret);
	g_autoptr(BIO) secret_der = open_bytes(secret);
	g_autoptr(BIO) certificate_pem = open_bytes(certificate);
	g_autoptr(BIO) certificate_der = open_bytes(certificate);

	/* An empty passphrase keeps libcrypto from asking on the terminal. */
	if (!PEM_read_bio_PrivateKey(secret_pem, &key->secret, NULL, ""))
		key->secret = d2i_PrivateKey_bio(secret_der, NULL);
	if (!(key->certificate = PEM_read_bio_X509(certificate_pem, NULL, NULL, "")))
		key->certificate = d2i_X509_bio(certificate_der, NULL);
	return check_key(key, error) ? g_steal_pointer(&key) : NULL;
}

GBytes *gs_module_key_pem(const GsModuleKey *key)
{
	g_autoptr(BIO) out = BIO_new(BIO_s_mem());

	PEM_write_bio_PrivateKey(out, key->secret, NULL, NULL, 0, NULL, NULL);
	PEM_write_bio_X509(out, key->certificate);
	return bytes_written(out);
}

GBytes *gs_module_key_certificate(const GsModuleKey *key)
{
	g_autoptr(BIO) out = BIO_new(BIO_s_mem());

	i2d_X509_bio(out, key->certificate);
	return bytes_written(out);
}

char *gs_certificate_fingerprint(GBytes *certificate)
{
	char hex[GS_SHA1_SIZE];

	gs_digest_data(GS_SHA1, g_bytes_get_data(certificate, NULL), g_bytes_get_size(certificate),
		       hex);
	return g_ascii_strup(hex, -1);
}

/* DKMS signs what it builds with a key of that machine. */
static size_t length_without_signatures(const uint8_t *data, size_t len)
{
	const size_t end = sizeof(Trailer) + strlen(MARKER);
	Trailer trailer;

	while (len > end && memcmp(data + len - strlen(MARKER), MARKER, strlen(MARKER)) == 0) {
		memcpy(&trailer, data + len - end, sizeof trailer);

		uint64_t signature = (uint64_t)GUINT32_FROM_BE(trailer.signature_length_be) +
				     trailer.name_length + trailer.key_id_length;

		if (signature >= len - end)
			break;
		len -= end + signature;
	}
	return len;
}

GS_MUST_CHECK static bool append_cms(const GsModuleKey *key, GByteArray *module, Trailer *trailer,
				     GError **error)
{
	/* The kernel rejects a module's signature that has attributes. */
	const unsigned flags = CMS_BINARY | CMS_DETACHED | CMS_NOCERTS | CMS_NOATTR | CMS_PARTIAL;
	g_autoptr(CMS_ContentInfo) cms = CMS_sign(NULL, NULL, NULL, NULL, flags);
	g_autoptr(BIO) in = BIO_new_mem_buf(module->data, (int)module->len);
	g_autoptr(BIO) out = BIO_new(BIO_s_mem());

	if (!cms || !CMS_add1_signer(cms, key->certificate, key->secret, EVP_sha256(), flags) ||
	    !CMS_final(cms, in, NULL, flags) || !i2d_CMS_bio(out, cms))
		return fail_in_libcrypto("sign it", error);

	g_autoptr(GBytes) der = bytes_written(out);

	g_byte_array_append(module, g_bytes_get_data(der, NULL), g_bytes_get_size(der));
	*trailer = (Trailer){ .signer_type = SIGNER_CMS,
			      .signature_length_be = GUINT32_TO_BE(g_bytes_get_size(der)) };
	return true;
}

/* An old kernel finds a key by this name, which it makes from the subject in the same way. */
static char *signer_name(const X509 *certificate)
{
	enum {
		SHARED_START = 7,
		MOST = 100
	};
	X509_NAME *subject = X509_get_subject_name(certificate);
	char common[MOST] = "", organisation[MOST] = "", address[MOST] = "";

	X509_NAME_get_text_by_NID(subject, NID_commonName, common, MOST);
	X509_NAME_get_text_by_NID(subject, NID_organizationName, organisation, MOST);
	X509_NAME_get_text_by_NID(subject, NID_pkcs9_emailAddress, address, MOST);
	if (!*common)
		return g_strdup(*organisation ? organisation : address);
	if (strncmp(common, organisation, MIN(strlen(organisation), SHARED_START)) == 0)
		return g_strdup(common);
	return g_strconcat(organisation, ": ", common, NULL);
}

/* Kernels before 4.3 refuse a module with a CMS signature, even without Secure Boot. */
GS_MUST_CHECK static bool append_bare_rsa(const GsModuleKey *key, GByteArray *module,
					  Trailer *trailer, GError **error)
{
	const ASN1_OCTET_STRING *id = X509_get0_subject_key_id(key->certificate);
	g_autofree char *name = signer_name(key->certificate);
	g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
	size_t len = EVP_PKEY_size(key->secret);
	g_autofree uint8_t *signature = g_malloc(len);

	if (!id || ASN1_STRING_length(id) > UINT8_MAX)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "kernels before " FIRST_KERNEL_WITH_CMS
			       " need a module key whose certificate has a subject key identifier");
	if (EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key->secret) <= 0 ||
	    EVP_DigestSign(context, signature, &len, module->data, module->len) <= 0)
		return fail_in_libcrypto("sign it", error);

	const uint16_t len_be = GUINT16_TO_BE(len);

	g_byte_array_append(module, (const uint8_t *)name, strlen(name));
	g_byte_array_append(module, ASN1_STRING_get0_data(id), ASN1_STRING_length(id));
	g_byte_array_append(module, (const uint8_t *)&len_be, sizeof len_be);
	g_byte_array_append(module, signature, len);
	*trailer = (Trailer){ .algorithm = ALGORITHM_RSA,
			      .hash = HASH_SHA256,
			      .signer_type = SIGNER_X509,
			      .name_length = strlen(name),
			      .key_id_length = ASN1_STRING_length(id),
			      .signature_length_be = GUINT32_TO_BE(sizeof len_be + len) };
	return true;
}

GBytes *gs_module_key_sign(const GsModuleKey *key, GBytes *module, const char *kernel,
			   GError **error)
{
	bool takes_cms = gs_version_compare(kernel, FIRST_KERNEL_WITH_CMS) >= 0;
	g_autoptr(GByteArray) out = g_byte_array_new();
	size_t len;
	const uint8_t *data = g_bytes_get_data(module, &len);
	Trailer trailer;

	g_byte_array_append(out, data, length_without_signatures(data, len));
	if (!(takes_cms ? append_cms : append_bare_rsa)(key, out, &trailer, error))
		return NULL;
	g_byte_array_append(out, (const uint8_t *)&trailer, sizeof trailer);
	g_byte_array_append(out, (const uint8_t *)MARKER, strlen(MARKER));
	return g_byte_array_free_to_bytes(g_steal_pointer(&out));
}
