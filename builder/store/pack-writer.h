/*
 * A pack writer fills one pack. It hashes and compresses on other threads while the caller reads.
 */
#pragma once

#include "builder/base/progress.h"
#include "builder/store/batch-pool.h"

typedef struct GsPackWriter GsPackWriter;

/*
 * Starts a pack at `path`, and borrows a pool for its codec. Contents whose SHA-256 is a key of
 * `stored` are left out; that table must not change while the writer exists. Adding fails once
 * *is_interrupted is set, unless that is NULL.
 */
GS_MUST_CHECK GsPackWriter *gs_pack_writer_new(const char *path, GsCodec codec, GsBatchPool *pool,
					       GHashTable *stored, const int *is_interrupted,
					       GError **error);

/*
 * Returns a progress that can only be advanced, from any thread. It passes the bytes on to `shown`
 * when what was added by then is written, since reading may be far ahead of compressing.
 */
GsProgress *gs_pack_writer_delay_progress(GsPackWriter *writer, GsProgress *shown);

enum {
	GS_MAGIC_SIZE = 4
};

/*
 * Adds a content of `size` bytes. `magic` gets its first GS_MAGIC_SIZE bytes at once. `sha256` is
 * filled in later by another thread, so it must outlive the writer. Either may be NULL.
 */
GS_MUST_CHECK bool gs_pack_writer_add(GsPackWriter *writer, GsSource *content, uint64_t size,
				      char *magic, char *sha256, GError **error);
/* Waits for the threads and returns the pack. No file is written for a pack without blobs. */
GS_MUST_CHECK GsPack *gs_pack_writer_finish(GsPackWriter *writer, GError **error);
void gs_pack_writer_free(GsPackWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPackWriter, gs_pack_writer_free)
