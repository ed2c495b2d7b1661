/* This module computes message digests with libcrypto, and gives them as lower-case hex. */
#pragma once

#include "builder/base/stream.h"

/* These are the sizes of the hex strings, including the final NUL. */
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
/* Adds the text with its NUL, so that "a", "bc" differs from "ab", "c". NULL counts as empty. */
void gs_digest_add_field(GsDigest *digest, const char *text);
/* Writes the result to `hex`, which must have room for it, and resets the digest for reuse. */
void gs_digest_finish(GsDigest *digest, char *hex);
void gs_digest_free(GsDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsDigest, gs_digest_free)

/* Writes the digest of a block of memory to `hex`. */
void gs_digest_data(GsDigestKind kind, const void *data, size_t len, char *hex);
/* These digest a stream or a file to its end. Unless `size` is NULL, it gets the byte count. */
GS_MUST_CHECK bool gs_digest_source(GsDigestKind kind, GsSource *source, char *hex, uint64_t *size,
				    GError **error);
GS_MUST_CHECK bool gs_digest_file(GsDigestKind kind, const char *path, char *hex, uint64_t *size,
				  GError **error);
