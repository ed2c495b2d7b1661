/*
 * A checksum filter sums the bytes that pass through it, and compares the results with those that a
 * container's header records.
 */
#pragma once

#include "builder/base/progress.h"
#include "builder/input/peek-stream.h"

typedef enum {
	/* This is the CRC of POSIX cksum, written in decimal. */
	GS_CHECKSUM_CKSUM,
	GS_CHECKSUM_MD5,
	GS_CHECKSUM_SHA256,
	GS_CHECKSUM_COUNT
} GsChecksumKind;

typedef struct GsChecksumFilter GsChecksumFilter;

/* Returns a filter that borrows `from` and expects no checksum yet. */
GsChecksumFilter *gs_checksum_filter_new(GsSource *from);
void gs_checksum_filter_free(GsChecksumFilter *checksums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsChecksumFilter, gs_checksum_filter_free)

/*
 * Sets a recorded checksum, before any data is read. NULL, or only zeros, means that there is none.
 */
void gs_checksum_filter_expect(GsChecksumFilter *checksums, GsChecksumKind kind, const char *value);
/* Includes bytes in the checksums that were not read through the filter. */
void gs_checksum_filter_add(GsChecksumFilter *checksums, const void *data, size_t len);
/* Returns the source to read through, which the filter owns. */
GsSource *gs_checksum_filter_source(GsChecksumFilter *checksums);
/* Compares the checksums once all is read, and adds their names to the strings in `verified`. */
GS_MUST_CHECK bool gs_checksum_filter_check(GsChecksumFilter *checksums, GPtrArray *verified,
					    GError **error);

/* Returns a source that adds what it reads to `digest` and `progress`. It borrows all three. */
GsSource *gs_source_new_hashing(GsSource *from, GsDigest *digest, GsProgress *progress);
