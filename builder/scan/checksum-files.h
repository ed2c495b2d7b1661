/*
 * This module parses checksum files and redistrib JSON into expected checksums. Each one states
 * that the file of some name has some digest.
 */
#pragma once

#include "builder/base/digest.h"

typedef struct {
	/* This names the file that states the checksum, and is safe to print. */
	char *source;
	char *name;
	GsDigestKind kind;
	char *digest;
	/* The size is 0 if it is not stated. */
	uint64_t size;
	/* This is true if the name is the one that NVIDIA gave the file. */
	bool is_official;
	/* This is the CUDA release that lists the file, or NULL. */
	char *release;
} GsExpectedChecksum;

/* Returns an empty array of GsExpectedChecksum. */
GPtrArray *gs_expected_checksums_new(void);
/*
 * Adds an official checksum and returns it; the array owns it. Without a name, or a digest of a
 * known length, it adds nothing and returns NULL. `size` may be NULL.
 */
GsExpectedChecksum *gs_expected_checksums_add(GPtrArray *expected, const char *source,
					      const char *name, const char *digest,
					      const char *size);
/*
 * Adds the checksums in a redistrib JSON, or in the output of md5sum, sha256sum and the like.
 * Returns false if the content has none.
 */
GS_MUST_CHECK bool gs_expected_checksums_parse(GPtrArray *expected, const char *file_name,
					       const char *content, size_t len);
