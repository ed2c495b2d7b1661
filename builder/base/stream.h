/* Sources and sinks are byte streams. An implementation embeds one of them as its first member. */
#pragma once

#include "builder/base/error.h"

#include <sys/types.h>

typedef struct GsSource GsSource;
struct GsSource {
	/* Returns 1 to len bytes, 0 at the end, or -1 with an error. */
	GS_MUST_CHECK ssize_t (*read)(GsSource *self, void *buffer, size_t len, GError **error);
	void (*free)(GsSource *self);
};

/* Returns the count, which is less than `len` only at the end of the stream, or -1 on error. */
GS_MUST_CHECK ssize_t gs_source_read_full(GsSource *source, void *buffer, size_t len,
					  GError **error);
void gs_source_free(GsSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSource, gs_source_free)

/* Returns a source that reads the file from `offset` to its end. */
GS_MUST_CHECK GsSource *gs_source_new_file(const char *path, uint64_t offset, GError **error);
/* Returns a source that reads the data, which it borrows. */
GsSource *gs_source_new_memory(const void *data, size_t len);

/* Freeing cannot report failure, so `finish` completes the output; `free` alone discards it. */
typedef struct GsSink GsSink;
struct GsSink {
	GS_MUST_CHECK bool (*write)(GsSink *self, const void *data, size_t len, GError **error);
	GS_MUST_CHECK bool (*finish)(GsSink *self, GError **error);
	void (*free)(GsSink *self);
};

GS_MUST_CHECK bool gs_sink_write(GsSink *sink, const void *data, size_t len, GError **error);
GS_MUST_CHECK bool gs_sink_finish(GsSink *sink, GError **error);
void gs_sink_free(GsSink *sink);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSink, gs_sink_free)

/* Copies the source to its end. It does not finish the sink. */
GS_MUST_CHECK bool gs_stream_copy(GsSource *source, GsSink *sink, GError **error);
