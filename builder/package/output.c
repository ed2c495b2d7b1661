#include "builder/package/output.h"

#include "builder/base/file.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	WRITEBACK_STEP = 4 << 20
};

typedef struct {
	GsSink sink;
	char *path;
	int fd;
	GsDigest *digest;
	GsWrittenFile *written;
	bool is_finished;
} Output;

GS_MUST_CHECK static bool output_write(GsSink *sink, const void *data, size_t len, GError **error)
{
	Output *self = (Output *)sink;
	uint64_t start = self->written->size;

	gs_digest_update(self->digest, data, len);
	if (!gs_write_at(self->fd, self->path, start, data, len, error))
		return false;
	self->written->size += len;
	/*
	 * This starts writing the dirty pages and releases the clean ones, since reusing those
	 * costs less than taking new ones. The first step stays, as the package's headers are read
	 * again.
	 */
	if (start / WRITEBACK_STEP != self->written->size / WRITEBACK_STEP)
		posix_fadvise(self->fd, WRITEBACK_STEP, 0, POSIX_FADV_DONTNEED);
	return true;
}

GS_MUST_CHECK static bool output_finish(GsSink *sink, GError **error)
{
	Output *self = (Output *)sink;

	gs_digest_finish(self->digest, self->written->sha256);
	sync_file_range(self->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	self->is_finished = close(self->fd) == 0;
	self->fd = -1;
	return self->is_finished || gs_fail_errno(error, "cannot write %s", self->path);
}

static void output_free(GsSink *sink)
{
	Output *self = (Output *)sink;

	if (self->fd >= 0)
		close(self->fd);
	if (!self->is_finished)
		unlink(self->path);
	gs_digest_free(self->digest);
	g_free(self->path);
	g_free(self);
}

GsSink *gs_output_open(const char *path, GsWrittenFile *written, GError **error)
{
	/* A file that is there may be a hard link to a published one. */
	if (!gs_path_remove(path, error))
		return NULL;

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, gs_mode_for_group(0644));

	if (fd < 0) {
		gs_fail_errno(error, "cannot create %s", path);
		return NULL;
	}

	Output *self = g_new(Output, 1);

	*self = (Output){ .sink = { output_write, output_finish, output_free },
			  .path = g_strdup(path),
			  .fd = fd,
			  .digest = gs_digest_new(GS_SHA256),
			  .written = written };
	written->size = 0;
	return &self->sink;
}
