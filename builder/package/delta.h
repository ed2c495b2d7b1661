/*
 * A delta holds the bytes of a file that the store does not: headers, scripts and signatures. With
 * the store it gives the very same file again, whatever recipes and keys have changed since.
 *
 * It is a series of runs. Each is the line "LENGTH SHA256 CODEC" and LENGTH bytes, which that blob
 * follows in the file. The last run's line is only "LENGTH". With "plain" as the CODEC, the
 * content follows decompressed.
 */
#pragma once

#include "builder/package/writer.h"

/* Returns the delta of a file. `spans` holds GsSpan in order; with NULL the delta is a copy. */
GS_MUST_CHECK GBytes *gs_delta_make(const char *path, const GArray *spans, GError **error);
/* Returns the delta of a file that ends with a content of `size` bytes, as it is. */
GS_MUST_CHECK GBytes *gs_delta_make_plain(const char *path, const char *sha256, uint64_t size,
					  GError **error);
/* Returns the SHA-256 of each content that a delta needs, or NULL if this is no delta. */
GS_MUST_CHECK GPtrArray *gs_delta_contents(GBytes *delta);
/*
 * Writes the file at `path`, which should get the digest `sha256`; `written` tells whether it did.
 * The store gains the contents that it has only in another codec.
 */
GS_MUST_CHECK bool gs_delta_apply(GBytes *delta, const char *sha256, GsStore *store, unsigned jobs,
				  const char *path, GsWrittenFile *written, GError **error);
