/* One gzip member or xz stream, joined from stored pieces and the small headers between them. */
#pragma once

#include "builder/package/writer.h"

typedef struct GsPayload GsPayload;

GsPayload *gs_payload_new(GsStore *store, GsCodec codec);
void gs_payload_add_bytes(GsPayload *payload, const void *data, size_t len);
/* Adds the file's content, and tells its MD5 unless `md5` is NULL. */
GS_MUST_CHECK bool gs_payload_add_file(GsPayload *payload, const GsFile *file, char *md5,
				       GError **error);
/* Ends the stream; only then may it be measured and read. */
void gs_payload_close(GsPayload *payload);
void gs_payload_free(GsPayload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPayload, gs_payload_free)

uint64_t gs_payload_size(const GsPayload *payload);
uint64_t gs_payload_packed_size(const GsPayload *payload);

/*
 * Reads `prefix`, then the compressed stream, advancing `progress` by each file's unpacked size.
 * Both may be NULL.
 */
GsSource *gs_payload_open(const GsPayload *payload, GBytes *prefix, GsProgress *progress);
