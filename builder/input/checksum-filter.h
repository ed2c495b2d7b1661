/* A filter that takes checksums of what passes, and compares them with the recorded ones. */
#pragma once

#include "builder/base/progress.h"
#include "builder/input/peek-stream.h"

typedef enum {
	/* POSIX cksum, in decimal. */
	GS_CHECKSUM_CKSUM,
	GS_CHECKSUM_MD5,
	GS_CHECKSUM_SHA256,
	GS_CHECKSUM_COUNT
} GsChecksumKind;

typedef struct GsChecksumFilter GsChecksumFilter;

/* Borrows `from`. */
GsChecksumFilter *gs_checksum_filter_new(GsSource *from);
void gs_checksum_filter_free(GsChecksumFilter *checksums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsChecksumFilter, gs_checksum_filter_free)

/* Before any data. NULL, or nothing but zeros, means that none was recorded. */
void gs_checksum_filter_expect(GsChecksumFilter *checksums, GsChecksumKind kind, const char *value);
/* Counts bytes that were read before the filter existed. */
void gs_checksum_filter_add(GsChecksumFilter *checksums, const void *data, size_t len);
GsSource *gs_checksum_filter_source(GsChecksumFilter *checksums);
/* Once all was read. Adds the names of the sums to `verified` (strings). */
GS_MUST_CHECK bool gs_checksum_filter_check(GsChecksumFilter *checksums, GPtrArray *verified,
					    GError **error);

/* Adds what passes to `digest`, and to the reporter's progress. Borrows all three. */
GsSource *gs_source_new_identifying(GsSource *from, GsDigest *digest, GsProgress *progress);
