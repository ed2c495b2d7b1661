/* A stream that can be looked into before it is read, and the filters that stack below one. */
#pragma once

#include "builder/base/digest.h"

enum {
	/* The furthest one can look ahead. */
	GS_PEEK_SIZE = 256 << 10
};

#define GS_UNKNOWN_SIZE UINT64_MAX

typedef struct {
	GsSource source;
	GsSource *from;
	uint8_t *buffer;
	size_t start, end;
	/* How many bytes were taken so far, and how many there are in all. */
	uint64_t position, size;
} GsPeekStream;

/* Every filter here borrows `from`. */
GsPeekStream *gs_peek_stream_new(GsSource *from, uint64_t size);
void gs_peek_stream_free(GsPeekStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPeekStream, gs_peek_stream_free)

/* Points at the next bytes: at least `wanted`, unless the stream ends. Their count, or -1. */
GS_MUST_CHECK ssize_t gs_peek_stream_peek(GsPeekStream *stream, size_t wanted, const uint8_t **data,
					  GError **error);
/* Takes bytes that were peeked at. */
void gs_peek_stream_skip(GsPeekStream *stream, size_t count);

/* Reads to the end, so that checksums there are seen. More than `limit` bytes are an error. */
GS_MUST_CHECK bool gs_source_drain(GsSource *source, uint64_t limit, GError **error);

/* The next `size` bytes; fewer are an error. */
GsSource *gs_source_new_slice(GsSource *from, uint64_t size);

/* Runs `from` on a thread of its own until freed. */
GsSource *gs_source_new_read_ahead(GsSource *from);

/* "the download is incomplete: ..." and "the download is damaged: ..." */
bool gs_fail_truncated(GError **error, const char *what);
bool gs_fail_damaged(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
