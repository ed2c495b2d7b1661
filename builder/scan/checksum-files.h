/* Statements that a file of some name has some digest, and the files that make them. */
#pragma once

#include "builder/base/digest.h"

typedef struct {
	/* The file that says so; safe to print. */
	char *source;
	char *name;
	GsDigestKind kind;
	char *digest;
	/* 0 when not stated. */
	uint64_t size;
	/* The name is NVIDIA's own. */
	bool is_official;
	/* The CUDA release that lists the file, or NULL. */
	char *release;
} GsExpectedChecksum;

GPtrArray *gs_expected_checksums_new(void);
/* An official claim. NULL, with nothing added, without a name or a digest of a known size. */
GsExpectedChecksum *gs_expected_checksums_add(GPtrArray *expected, const char *source,
					      const char *name, const char *digest,
					      const char *size);
/* Adds those of a redistrib JSON, or of what md5sum and its kin print. False if it has none. */
bool gs_expected_checksums_parse(GPtrArray *expected, const char *file_name, const char *content,
				 size_t len);
