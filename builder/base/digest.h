/* Message digests, as lower-case hex. */
#pragma once

#include "builder/base/stream.h"

/* Buffer sizes, with the final NUL. */
enum {
	GS_MD5_SIZE = 33,
	GS_SHA1_SIZE = 41,
	GS_SHA256_SIZE = 65,
	GS_SHA512_SIZE = 129
};

typedef enum {
	GS_MD5,
	GS_SHA1,
	GS_SHA256,
	GS_SHA512
} GsDigestKind;

typedef struct GsDigest GsDigest;

GsDigest *gs_digest_new(GsDigestKind kind);
void gs_digest_update(GsDigest *digest, const void *data, size_t len);
/* Adds the text with its NUL, so that neighbouring fields cannot blur; NULL counts as empty. */
void gs_digest_add_field(GsDigest *digest, const char *text);
/* Writes the result and starts afresh. */
void gs_digest_finish(GsDigest *digest, char *hex);
void gs_digest_free(GsDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsDigest, gs_digest_free)

void gs_digest_data(GsDigestKind kind, const void *data, size_t len, char *hex);
/* `size` may be NULL. */
GS_MUST_CHECK bool gs_digest_source(GsDigestKind kind, GsSource *source, char *hex, uint64_t *size,
				    GError **error);
GS_MUST_CHECK bool gs_digest_file(GsDigestKind kind, const char *path, char *hex, uint64_t *size,
				  GError **error);
