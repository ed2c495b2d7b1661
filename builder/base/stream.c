#include "builder/base/stream.h"

#include <fcntl.h>
#include <unistd.h>

/* The buffer is small enough to stay in a core's cache between the read and the write. */
enum {
	COPY_BUFFER_SIZE = 256 << 10
};

ssize_t gs_source_read_full(GsSource *source, void *buffer, size_t len, GError **error)
{
	size_t filled = 0;

	while (filled < len) {
		ssize_t count = source->read(source, (char *)buffer + filled, len - filled, error);

		if (count < 0)
			return -1;
		if (count == 0)
			break;
		filled += count;
	}
	return filled;
}

void gs_source_free(GsSource *source)
{
	if (source)
		source->free(source);
}

typedef struct {
	GsSource source;
	char *path;
	int fd;
	uint64_t offset;
} FileSource;

GS_MUST_CHECK static ssize_t file_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	FileSource *self = (FileSource *)source;
	ssize_t count = pread(self->fd, buffer, len, self->offset);

	if (count < 0)
		gs_fail_errno(error, "cannot read %s", self->path);
	else
		self->offset += count;
	return count;
}

static void file_free(GsSource *source)
{
	FileSource *self = (FileSource *)source;

	close(self->fd);
	g_free(self->path);
	g_free(self);
}

GsSource *gs_source_new_file(const char *path, uint64_t offset, GError **error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		gs_fail_errno(error, "cannot open %s", path);
		return NULL;
	}
	FileSource *self = g_new(FileSource, 1);

	*self = (FileSource){ { file_read, file_free }, g_strdup(path), fd, offset };
	return &self->source;
}

typedef struct {
	GsSource source;
	const char *data;
	size_t left;
} MemorySource;

GS_MUST_CHECK static ssize_t memory_read(GsSource *source, void *buffer, size_t len,
					 GError **error G_GNUC_UNUSED)
{
	MemorySource *self = (MemorySource *)source;
	size_t count = MIN(len, self->left);

	if (count == 0)
		return 0;
	memcpy(buffer, self->data, count);
	self->data += count;
	self->left -= count;
	return count;
}

static void memory_free(GsSource *source)
{
	g_free(source);
}

GsSource *gs_source_new_memory(const void *data, size_t len)
{
	MemorySource *self = g_new(MemorySource, 1);

	*self = (MemorySource){ { memory_read, memory_free }, data, len };
	return &self->source;
}

bool gs_sink_write(GsSink *sink, const void *data, size_t len, GError **error)
{
	return len == 0 || sink->write(sink, data, len, error);
}

bool gs_sink_finish(GsSink *sink, GError **error)
{
	return sink->finish(sink, error);
}

void gs_sink_free(GsSink *sink)
{
	if (sink)
		sink->free(sink);
}

bool gs_stream_copy(GsSource *source, GsSink *sink, GError **error)
{
	g_autofree char *buffer = g_malloc(COPY_BUFFER_SIZE);
	ssize_t count;

	while ((count = source->read(source, buffer, COPY_BUFFER_SIZE, error)) > 0)
		if (!gs_sink_write(sink, buffer, count, error))
			return false;
	return count == 0;
}
