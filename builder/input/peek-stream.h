/*
 * A peek stream lets a reader look at bytes before it consumes them. This module also has the other
 * stream filters of the input layer, each of which borrows the source that it reads from.
 */
#pragma once

#include "builder/base/digest.h"

enum {
	/* A reader can look this many bytes ahead. */
	GS_PEEK_SIZE = 256 << 10
};

#define GS_UNKNOWN_SIZE UINT64_MAX

typedef struct {
	GsSource source;
	GsSource *from;
	uint8_t *buffer;
	size_t start, end;
	/* These count the bytes consumed so far, and all the bytes (or GS_UNKNOWN_SIZE). */
	uint64_t position, size;
} GsPeekStream;

/* `size` is the number of bytes that `from` will yield, or GS_UNKNOWN_SIZE. */
GsPeekStream *gs_peek_stream_new(GsSource *from, uint64_t size);
void gs_peek_stream_free(GsPeekStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPeekStream, gs_peek_stream_free)

/*
 * Points *data at the next bytes without consuming them. Returns their count, which is at least
 * `wanted` unless the stream ends, or -1 on error.
 */
GS_MUST_CHECK ssize_t gs_peek_stream_peek(GsPeekStream *stream, size_t wanted, const uint8_t **data,
					  GError **error);
/* Consumes `count` of the bytes that the last peek returned. */
void gs_peek_stream_skip(GsPeekStream *stream, size_t count);

/* Reads to the end, so that any checksum there is checked. More than `limit` bytes are an error. */
GS_MUST_CHECK bool gs_source_drain(GsSource *source, uint64_t limit, GError **error);

/* Returns a source of the next `size` bytes. Reading it fails if there are fewer. */
GsSource *gs_source_new_slice(GsSource *from, uint64_t size);

/* These report that the download is incomplete or damaged, and return false. */
bool gs_fail_truncated(GError **error, const char *what);
bool gs_fail_damaged(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
