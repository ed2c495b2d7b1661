#include "builder/package/output.h"

#include "builder/base/file.h"

typedef struct {
	GsSink sink;
	GsSink *file;
	GsDigest *digest;
	GsWrittenFile *written;
} Output;

GS_MUST_CHECK static bool output_write(GsSink *sink, const void *data, size_t len, GError **error)
{
	Output *self = (Output *)sink;

	gs_digest_update(self->digest, data, len);
	self->written->size += len;
	return gs_sink_write(self->file, data, len, error);
}

GS_MUST_CHECK static bool output_finish(GsSink *sink, GError **error)
{
	Output *self = (Output *)sink;

	gs_digest_finish(self->digest, self->written->sha256);
	return gs_sink_finish(self->file, error);
}

static void output_free(GsSink *sink)
{
	Output *self = (Output *)sink;

	gs_sink_free(self->file);
	gs_digest_free(self->digest);
	g_free(self);
}

GsSink *gs_output_open(const char *path, GsWrittenFile *written, GError **error)
{
	GsSink *file = gs_sink_new_atomic_file(path, error);

	if (!file)
		return NULL;

	Output *self = g_new(Output, 1);

	*self = (Output){ { output_write, output_finish, output_free },
			  file,
			  gs_digest_new(GS_SHA256),
			  written };
	written->size = 0;
	return &self->sink;
}
