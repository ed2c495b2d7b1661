#include "builder/input/peek-stream.h"

bool gs_fail_truncated(GError **error, const char *what)
{
	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "the download is incomplete: it is truncated inside %s; fetch it again",
		       what);
}

bool gs_fail_damaged(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return gs_fail(error, GS_ERROR_BAD_INPUT, "the download is damaged: %s; fetch it again",
		       cause);
}

GS_MUST_CHECK static ssize_t stream_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	GsPeekStream *self = (GsPeekStream *)source;
	ssize_t count = MIN(len, self->end - self->start);

	if (count > 0) {
		memcpy(buffer, self->buffer + self->start, count);
		gs_peek_stream_skip(self, count);
	} else if ((count = self->from->read(self->from, buffer, len, error)) > 0) {
		self->position += count;
	}
	return count;
}

static void stream_free(GsSource *source)
{
	gs_peek_stream_free((GsPeekStream *)source);
}

GsPeekStream *gs_peek_stream_new(GsSource *from, uint64_t size)
{
	GsPeekStream *self = g_new(GsPeekStream, 1);

	*self = (GsPeekStream){ .source = { stream_read, stream_free },
				.from = from,
				.buffer = g_malloc(MIN(size, GS_PEEK_SIZE) + 1),
				.size = size };
	return self;
}

void gs_peek_stream_free(GsPeekStream *stream)
{
	if (stream)
		g_free(stream->buffer);
	g_free(stream);
}

ssize_t gs_peek_stream_peek(GsPeekStream *stream, size_t wanted, const uint8_t **data,
			    GError **error)
{
	size_t capacity = MIN(stream->size, GS_PEEK_SIZE);

	if (stream->end - stream->start < wanted) {
		stream->end -= stream->start;
		memmove(stream->buffer, stream->buffer + stream->start, stream->end);
		stream->start = 0;
	}
	while (stream->end - stream->start < wanted && stream->end < capacity) {
		ssize_t count = stream->from->read(stream->from, stream->buffer + stream->end,
						   capacity - stream->end, error);

		if (count < 0)
			return -1;
		if (count == 0)
			break;
		stream->end += count;
	}
	*data = stream->buffer + stream->start;
	return stream->end - stream->start;
}

void gs_peek_stream_skip(GsPeekStream *stream, size_t count)
{
	stream->start += count;
	stream->position += count;
}

bool gs_source_drain(GsSource *source, uint64_t limit, GError **error)
{
	char buffer[64 << 10];
	ssize_t count;

	while ((count = source->read(source, buffer, sizeof buffer, error)) > 0) {
		if ((uint64_t)count > limit)
			return gs_fail_damaged(error, "much data follows the end of its archive");
		limit -= count;
	}
	return count == 0;
}

typedef struct {
	GsSource source;
	GsSource *from;
	uint64_t left;
} Slice;

GS_MUST_CHECK static ssize_t slice_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	Slice *self = (Slice *)source;

	if (self->left == 0)
		return 0;
	ssize_t count = self->from->read(self->from, buffer, MIN(len, self->left), error);

	if (count == 0)
		gs_fail_truncated(error, "its payload");
	if (count <= 0)
		return -1;
	self->left -= count;
	return count;
}

static void slice_free(GsSource *source)
{
	g_free(source);
}

GsSource *gs_source_new_slice(GsSource *from, uint64_t size)
{
	Slice *self = g_new(Slice, 1);

	*self = (Slice){ { slice_read, slice_free }, from, size };
	return &self->source;
}
