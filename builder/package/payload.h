/*
 * A payload is the compressed archive inside a package. It is one gzip member or xz stream, joined
 * from the stored pieces of the files and the small headers between them, so no file is compressed
 * again.
 */
#pragma once

#include "builder/package/writer.h"

typedef struct GsPayload GsPayload;

GsPayload *gs_payload_new(GsStore *store, GsCodec codec);
/* Adds bytes that the payload compresses itself, such as an archive's headers. */
void gs_payload_add_bytes(GsPayload *payload, const void *data, size_t len);
/* Adds the file's content, and writes its MD5 to `md5` unless that is NULL. */
GS_MUST_CHECK bool gs_payload_add_file(GsPayload *payload, const GsFile *file, char *md5,
				       GError **error);
/* Ends the stream; only then may it be measured and read. */
void gs_payload_close(GsPayload *payload);
void gs_payload_free(GsPayload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPayload, gs_payload_free)

/* These return the size before and after compression. */
uint64_t gs_payload_size(const GsPayload *payload);
uint64_t gs_payload_packed_size(const GsPayload *payload);
/* Appends to `spans`, unless it is NULL, a GsSpan for each blob. The payload ends at `end`. */
void gs_payload_spans(const GsPayload *payload, uint64_t end, GArray *spans);

/*
 * Returns a source of `prefix` and then the compressed stream, which advances `progress` by each
 * file's unpacked size. Both may be NULL. The source borrows all three arguments.
 */
GsSource *gs_payload_open(const GsPayload *payload, GBytes *prefix, GsProgress *progress);
