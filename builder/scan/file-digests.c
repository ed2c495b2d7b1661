#include "builder/scan/file-digests.h"

typedef struct {
	GsSource source;
	GsSource *file;
	const atomic_bool *is_cancelled;
} CancellableSource;

GS_MUST_CHECK static ssize_t read_unless_cancelled(GsSource *source, void *buffer, size_t len,
						   GError **error)
{
	CancellableSource *self = (CancellableSource *)source;

	if (!*self->is_cancelled)
		return self->file->read(self->file, buffer, len, error);
	gs_fail(error, GS_ERROR_FAILED, "it was interrupted");
	return -1;
}

static void take_digest(GsFileDigests *digests, GsDigestKind kind)
{
	g_autoptr(GsSource) file = gs_source_new_file(digests->path, 0, NULL);
	CancellableSource content = { { .read = read_unless_cancelled },
				      file,
				      &digests->is_cancelled };

	if (file)
		gs_ignore_failure(
			gs_digest_source(kind, &content.source, digests->hex[kind], NULL, NULL));
}

static void *take_digests(void *data)
{
	GsFileDigests *digests = data;

	for (int kind = 0; kind < GS_DIGEST_KIND_COUNT; kind++)
		if (digests->is_wanted[kind])
			take_digest(digests, kind);
	return NULL;
}

void gs_file_digests_start(GsFileDigests *digests, const char *path)
{
	digests->path = path;
	for (int kind = 0; kind < GS_DIGEST_KIND_COUNT && !digests->thread; kind++)
		if (digests->is_wanted[kind])
			digests->thread = g_thread_new("digests", take_digests, digests);
}

void gs_file_digests_cancel(GsFileDigests *digests)
{
	digests->is_cancelled = true;
}

void gs_file_digests_wait(GsFileDigests *digests)
{
	if (digests->thread)
		g_thread_join(g_steal_pointer(&digests->thread));
}
