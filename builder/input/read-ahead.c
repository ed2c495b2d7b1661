#include "builder/input/read-ahead.h"

enum {
	CHUNK_COUNT = 4,
	CHUNK_SIZE = 512 << 10
};

typedef struct {
	/* This is 0 at the end of the stream, and -1 if `error` is set. */
	ssize_t len;
	size_t taken;
	GError *error;
	char data[CHUNK_SIZE];
} Chunk;

typedef struct {
	GsSource source;
	GsSource *from;
	GThread *thread;
	GAsyncQueue *empty, *full;
	Chunk *current;
	Chunk *chunks[CHUNK_COUNT];
} ReadAhead;

/* Runs on the thread until the stream ends, or the ReadAhead itself is queued as a stop signal. */
static void *fill_chunks(void *data)
{
	ReadAhead *self = data;
	Chunk *chunk;

	for (bool more = true; more && (chunk = g_async_queue_pop(self->empty)) != data;) {
		chunk->taken = 0;
		chunk->len = self->from->read(self->from, chunk->data, CHUNK_SIZE, &chunk->error);
		more = chunk->len > 0;
		g_async_queue_push(self->full, chunk);
	}
	return NULL;
}

GS_MUST_CHECK static ssize_t ahead_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	ReadAhead *self = (ReadAhead *)source;

	if (!self->current)
		self->current = g_async_queue_pop(self->full);
	Chunk *chunk = self->current;

	if (chunk->len < 0)
		g_propagate_error(error, g_error_copy(chunk->error));
	if (chunk->len <= 0)
		return chunk->len;
	size_t count = MIN(len, chunk->len - chunk->taken);

	memcpy(buffer, chunk->data + chunk->taken, count);
	chunk->taken += count;
	if (chunk->taken == (size_t)chunk->len)
		g_async_queue_push(self->empty, g_steal_pointer(&self->current));
	return count;
}

static void ahead_free(GsSource *source)
{
	ReadAhead *self = (ReadAhead *)source;

	g_async_queue_push_front(self->empty, self);
	g_thread_join(self->thread);
	for (size_t i = 0; i < CHUNK_COUNT; i++) {
		g_clear_error(&self->chunks[i]->error);
		g_free(self->chunks[i]);
	}
	g_async_queue_unref(self->empty);
	g_async_queue_unref(self->full);
	g_free(self);
}

GsSource *gs_source_new_read_ahead(GsSource *from)
{
	ReadAhead *self = g_new(ReadAhead, 1);

	*self = (ReadAhead){ .source = { ahead_read, ahead_free },
			     .from = from,
			     .empty = g_async_queue_new(),
			     .full = g_async_queue_new() };
	for (size_t i = 0; i < CHUNK_COUNT; i++) {
		self->chunks[i] = g_new(Chunk, 1);
		self->chunks[i]->error = NULL;
		g_async_queue_push(self->empty, self->chunks[i]);
	}
	self->thread = g_thread_new("read-ahead", fill_chunks, self);
	return &self->source;
}
