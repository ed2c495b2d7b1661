/* Writes one pack: hashes and compresses on other threads while the caller reads on. */
#pragma once

#include "builder/store/pack.h"

typedef struct GsPackWriter GsPackWriter;

/* Contents whose SHA-256 is a key of `stored` are left out. It must not change meanwhile. */
GS_MUST_CHECK GsPackWriter *gs_pack_writer_new(const char *path, GsCodec codec, unsigned jobs,
					       GHashTable *stored, GError **error);

enum {
	GS_MAGIC_SIZE = 4
};

/*
 * Takes `size` bytes. `magic` gets the first ones at once; `sha256` is filled in by another thread,
 * so it must outlive the intake. Either may be NULL.
 */
GS_MUST_CHECK bool gs_pack_writer_add(GsPackWriter *writer, GsSource *content, uint64_t size,
				      char *magic, char *sha256, GError **error);
/* A pack without blobs is not written. */
GS_MUST_CHECK GsPack *gs_pack_writer_finish(GsPackWriter *writer, GError **error);
void gs_pack_writer_free(GsPackWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPackWriter, gs_pack_writer_free)
