#include "builder/base/digest.h"

#include <openssl/evp.h>

struct GsDigest {
	/* The sink comes first, so that a stream can be copied into the digest. */
	GsSink sink;
	EVP_MD_CTX *context;
	uint64_t size;
};

GS_MUST_CHECK static bool sink_write(GsSink *sink, const void *data, size_t len,
				     GError **error G_GNUC_UNUSED)
{
	gs_digest_update((GsDigest *)sink, data, len);
	return true;
}

GsDigest *gs_digest_new(GsDigestKind kind)
{
	static const EVP_MD *(*const algorithms[])(void) = { EVP_md5, EVP_sha1, EVP_sha256,
							     EVP_sha512 };
	GsDigest *digest = g_new0(GsDigest, 1);

	digest->sink.write = sink_write;
	digest->context = EVP_MD_CTX_new();
	if (!digest->context || !EVP_DigestInit_ex(digest->context, algorithms[kind](), NULL))
		g_error("libcrypto does not offer %s", EVP_MD_get0_name(algorithms[kind]()));
	return digest;
}

void gs_digest_update(GsDigest *digest, const void *data, size_t len)
{
	EVP_DigestUpdate(digest->context, data, len);
	digest->size += len;
}

void gs_digest_add_field(GsDigest *digest, const char *text)
{
	text = text ? text : "";
	gs_digest_update(digest, text, strlen(text) + 1);
}

void gs_digest_finish(GsDigest *digest, char *hex)
{
	static const char digits[] = "0123456789abcdef";
	unsigned char value[EVP_MAX_MD_SIZE];
	unsigned len = 0;

	EVP_DigestFinal_ex(digest->context, value, &len);
	for (unsigned i = 0; i < len; i++) {
		*hex++ = digits[value[i] >> 4];
		*hex++ = digits[value[i] & 15];
	}
	*hex = '\0';
	EVP_DigestInit_ex(digest->context, NULL, NULL);
}

void gs_digest_free(GsDigest *digest)
{
	if (digest)
		EVP_MD_CTX_free(digest->context);
	g_free(digest);
}

void gs_digest_data(GsDigestKind kind, const void *data, size_t len, char *hex)
{
	g_autoptr(GsDigest) digest = gs_digest_new(kind);

	gs_digest_update(digest, data, len);
	gs_digest_finish(digest, hex);
}

bool gs_digest_source(GsDigestKind kind, GsSource *source, char *hex, uint64_t *size,
		      GError **error)
{
	g_autoptr(GsDigest) digest = gs_digest_new(kind);

	if (!gs_stream_copy(source, &digest->sink, error))
		return false;
	gs_digest_finish(digest, hex);
	if (size)
		*size = digest->size;
	return true;
}

bool gs_digest_file(GsDigestKind kind, const char *path, char *hex, uint64_t *size, GError **error)
{
	g_autoptr(GsSource) source = gs_source_new_file(path, 0, error);

	if (!source)
		return false;
	return gs_digest_source(kind, source, hex, size, error);
}
