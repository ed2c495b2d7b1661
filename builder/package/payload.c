#include "builder/package/payload.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"

#include <fcntl.h>
#include <isa-l/crc.h>
#include <unistd.h>

/* A run is some compressed bytes in memory, followed by those of one stored content. */
typedef struct {
	GByteArray *bytes;
	/* The last run has no blob. */
	const GsBlob *blob;
	uint64_t blob_extent;
} Run;

struct GsPayload {
	GsStore *store;
	GsCodec codec;
	GsEncoder *encoder;
	/* These bytes are not yet compressed. */
	GByteArray *plain;
	GPtrArray *runs;
	GArray *pieces;
	uint64_t size;
};

static void run_free(Run *run)
{
	g_byte_array_unref(run->bytes);
	g_free(run);
}

static void begin_run(GsPayload *payload, GByteArray *bytes)
{
	Run *run = g_new0(Run, 1);

	run->bytes = bytes;
	g_ptr_array_add(payload->runs, run);
}

GsPayload *gs_payload_new(GsStore *store, GsCodec codec)
{
	GsPayload *payload = g_new(GsPayload, 1);

	*payload = (GsPayload){ .store = store,
				.codec = codec,
				.encoder = gs_encoder_new(codec),
				.plain = g_byte_array_new(),
				.runs = gs_array_new(run_free),
				.pieces = g_array_new(FALSE, FALSE, sizeof(GsPiece)) };
	begin_run(payload, g_bytes_unref_to_array(gs_codec_header(codec)));
	return payload;
}

void gs_payload_free(GsPayload *payload)
{
	if (!payload)
		return;
	gs_encoder_free(payload->encoder);
	g_byte_array_unref(payload->plain);
	g_ptr_array_unref(payload->runs);
	g_array_unref(payload->pieces);
	g_free(payload);
}

void gs_payload_add_bytes(GsPayload *payload, const void *data, size_t len)
{
	if (len > 0)
		g_byte_array_append(payload->plain, data, len);
	payload->size += len;
}

/* Compresses the pending bytes into the last run, and returns that run. */
static Run *compress_plain(GsPayload *payload)
{
	Run *run = payload->runs->pdata[payload->runs->len - 1];

	if (payload->plain->len > 0) {
		g_autoptr(GByteArray) packed = g_byte_array_new();
		GsPiece piece = gs_encoder_encode(payload->encoder, payload->plain->data,
						  payload->plain->len, packed);

		g_byte_array_append(run->bytes, packed->data, packed->len);
		g_array_append_val(payload->pieces, piece);
		g_byte_array_set_size(payload->plain, 0);
	}
	return run;
}

bool gs_payload_add_file(GsPayload *payload, const GsFile *file, char *md5, GError **error)
{
	if (file->generated) {
		const void *data = g_bytes_get_data(file->generated, NULL);

		gs_payload_add_bytes(payload, data, file->size);
		if (md5)
			gs_digest_data(GS_MD5, data, file->size, md5);
		return true;
	}
	const GsBlob *blob = gs_store_find(payload->store, file->sha256, payload->codec, error);

	if (!blob)
		return false;
	if (blob->size != file->size)
		return gs_fail(
			error, GS_ERROR_DAMAGED,
			"%s has another size in the store than in its listing; " GS_REPAIR_ADVICE,
			file->path);
	if (md5)
		memcpy(md5, blob->md5, GS_MD5_SIZE);
	if (blob->size == 0)
		return true;

	Run *run = compress_plain(payload);

	run->blob = blob;
	run->blob_extent = gs_blob_extent(blob);
	g_array_append_vals(payload->pieces, blob->pieces->data, blob->pieces->len);
	payload->size += blob->size;
	begin_run(payload, g_byte_array_new());
	return true;
}

void gs_payload_close(GsPayload *payload)
{
	Run *run = compress_plain(payload);
	g_autoptr(GBytes) trailer = gs_codec_trailer(payload->codec, payload->pieces);

	g_byte_array_append(run->bytes, g_bytes_get_data(trailer, NULL), g_bytes_get_size(trailer));
}

uint64_t gs_payload_size(const GsPayload *payload)
{
	return payload->size;
}

uint64_t gs_payload_packed_size(const GsPayload *payload)
{
	uint64_t size = 0;

	gs_array_foreach (const Run, run, payload->runs)
		size += run->bytes->len + run->blob_extent;
	return size;
}

void gs_payload_spans(const GsPayload *payload, uint64_t end, GArray *spans)
{
	uint64_t offset = end - gs_payload_packed_size(payload);

	gs_array_foreach (const Run, run, spans ? payload->runs : NULL) {
		GsSpan span = { offset + run->bytes->len, run->blob };

		if (run->blob)
			g_array_append_val(spans, span);
		offset = span.offset + run->blob_extent;
	}
}

typedef struct {
	GsSource source;
	const GsPayload *payload;
	GsProgress *progress;
	const uint8_t *memory;
	size_t memory_left;
	const Run *run;
	size_t next_run;
	uint64_t blob_done;
	uint32_t blob_crc32;
	const char *open_path;
	int fd;
} Reader;

GS_MUST_CHECK static ssize_t read_blob(Reader *self, void *buffer, size_t len, GError **error)
{
	const GsBlob *blob = self->run->blob;

	if (self->open_path != blob->pack_path) {
		if (self->fd >= 0)
			close(self->fd);
		self->open_path = blob->pack_path;
		self->fd = open(blob->pack_path, O_RDONLY | O_CLOEXEC);
	}
	len = MIN(len, self->run->blob_extent - self->blob_done);

	ssize_t count =
		self->fd < 0 ? -1 : pread(self->fd, buffer, len, blob->offset + self->blob_done);

	if (count < 0) {
		gs_fail_errno(error, "cannot read %s", blob->pack_path);
		return -1;
	}
	double ratio = (double)blob->size / self->run->blob_extent;

	gs_progress_advance(self->progress, (uint64_t)(count * ratio));
	self->blob_crc32 = crc32_gzip_refl(self->blob_crc32, buffer, count);
	self->blob_done += count;
	if (count == 0 ||
	    (self->blob_done == self->run->blob_extent && self->blob_crc32 != blob->packed_crc32)) {
		gs_checked_fail_damaged(error, blob->pack_path);
		return -1;
	}
	return count;
}

/* Fills the buffer, so that a payload of many small files still moves in large writes. */
GS_MUST_CHECK static ssize_t reader_read(GsSource *source, void *buffer, size_t len, GError **error)
{
	Reader *self = (Reader *)source;
	size_t filled = 0;

	while (filled < len) {
		if (self->memory_left > 0) {
			size_t count = MIN(len - filled, self->memory_left);

			memcpy((char *)buffer + filled, self->memory, count);
			self->memory += count;
			self->memory_left -= count;
			filled += count;
		} else if (self->run && self->blob_done < self->run->blob_extent) {
			ssize_t count =
				read_blob(self, (char *)buffer + filled, len - filled, error);

			if (count < 0)
				return -1;
			filled += count;
		} else if ((self->run = gs_array_at(self->payload->runs, self->next_run++))) {
			self->memory = self->run->bytes->data;
			self->memory_left = self->run->bytes->len;
			self->blob_done = 0;
			self->blob_crc32 = 0;
		} else {
			break;
		}
	}
	return filled;
}

static void reader_free(GsSource *source)
{
	Reader *self = (Reader *)source;

	if (self->fd >= 0)
		close(self->fd);
	g_free(self);
}

GsSource *gs_payload_open(const GsPayload *payload, GBytes *prefix, GsProgress *progress)
{
	Reader *self = g_new(Reader, 1);

	*self = (Reader){ { reader_read, reader_free }, payload, progress, .fd = -1 };
	if (prefix)
		self->memory = g_bytes_get_data(prefix, &self->memory_left);
	return &self->source;
}
