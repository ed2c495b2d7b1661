/*
 * The caller fills a batch with whole pieces. Three steps then share it: SHA-256 and MD5, each on
 * one thread so that it sees the batches in order, and compression, on any thread of the pool. The
 * write step waits for all three, batch by batch, and gives the batch back. The pool's fixed number
 * of batches bounds memory and holds the caller back.
 */
#include "builder/store/pack-writer.h"

#include "builder/base/array.h"
#include "builder/base/file.h"

#include <isa-l/crc.h>
#include <stdatomic.h>

enum {
	SHA256_STEP,
	MD5_STEP,
	WRITE_STEP,
	STEP_COUNT
};

enum {
	STEPS_BEFORE_WRITING = 3
};

struct GsPackWriter {
	/* It comes first, so that advancing it leads here. The next batch takes its bytes along. */
	GsProgress delayed;
	_Atomic uint64_t delayed_bytes;
	GsProgress *shown;

	GsPack *pack;
	GsNewFile *file;
	GThreadPool *steps[STEP_COUNT];
	GsBatchPool *pool;
	unsigned held_batches;
	/* This is NULL until there is something to put into it. */
	GsBatch *filling;
	const int *is_interrupted;
	/* This array owns every blob until the pack takes the new ones. */
	GPtrArray *blobs;
	GsDigest *sha256;
	GsDigest *md5;

	/* Only the write step may change these fields until it has stopped. */
	GHashTable *stored;
	GHashTable *written;
	uint64_t end;
	GError *write_error;
};

static void hash_batch(GsBatch *batch, GsDigest *digest, size_t field_offset)
{
	const GsSegment *segment;

	for (unsigned i = 0; (segment = gs_batch_segment(batch, i)); i++) {
		gs_digest_update(digest, segment->data, segment->len);
		if (segment->is_last)
			gs_digest_finish(digest, G_STRUCT_MEMBER_P(segment->blob, field_offset));
	}
	g_async_queue_push(batch->finished, batch);
}

static void sha256_step(void *batch, void *writer)
{
	hash_batch(batch, ((GsPackWriter *)writer)->sha256, offsetof(GsBlob, sha256));
}

static void md5_step(void *batch, void *writer)
{
	hash_batch(batch, ((GsPackWriter *)writer)->md5, offsetof(GsBlob, md5));
}

static void write_segment(GsPackWriter *writer, const GsSegment *segment, const uint8_t *packed,
			  size_t len)
{
	GsBlob *blob = segment->blob;
	GError *error = NULL;

	if (blob->pieces->len == 0)
		blob->offset = writer->end;
	if (len > 0) {
		g_array_append_val(blob->pieces, segment->piece);
		blob->packed_crc32 = crc32_gzip_refl(blob->packed_crc32, packed, len);
	}
	if (segment->is_last) {
		if (segment->sha256_out)
			memcpy(segment->sha256_out, blob->sha256, sizeof blob->sha256);
		/* A duplicate is recognised only at its end, so the next content overwrites it. */
		if (g_hash_table_contains(writer->stored, blob->sha256) ||
		    g_hash_table_contains(writer->written, blob->sha256)) {
			writer->end = blob->offset;
			return;
		}
		g_hash_table_insert(writer->written, blob->sha256, blob);
	}
	if (!writer->write_error &&
	    !gs_new_file_write_at(writer->file, writer->end, packed, len, &error))
		g_atomic_pointer_set(&writer->write_error, error);
	writer->end += len;
}

static void write_step(void *data, void *context)
{
	GsBatch *batch = data;
	GsPackWriter *writer = context;
	const GsSegment *segment;
	size_t position = 0;

	for (int step = 0; step < STEPS_BEFORE_WRITING; step++)
		g_async_queue_pop(batch->finished);
	for (unsigned i = 0; (segment = gs_batch_segment(batch, i)); i++) {
		size_t len = gs_piece_extent(&segment->piece, writer->pack->codec);

		write_segment(writer, segment, len ? batch->packed->data + position : NULL, len);
		position += len;
	}
	gs_progress_advance(writer->shown, batch->progress_bytes);
	gs_batch_pool_give_back(writer->pool, batch, &writer->held_batches);
}

GsPackWriter *gs_pack_writer_new(const char *path, GsCodec codec, GsBatchPool *pool,
				 GHashTable *stored, const int *is_interrupted, GError **error)
{
	static const GFunc steps[STEP_COUNT] = { sha256_step, md5_step, write_step };
	g_autoptr(GsPackWriter) writer = g_new(GsPackWriter, 1);

	*writer = (GsPackWriter){ .pack = gs_pack_new(path, codec),
				  .file = gs_new_file_open(path, 0644, error),
				  .pool = pool,
				  .is_interrupted = is_interrupted,
				  .blobs = gs_array_new(gs_blob_free),
				  .sha256 = gs_digest_new(GS_SHA256),
				  .md5 = gs_digest_new(GS_MD5),
				  .stored = stored,
				  .written = g_hash_table_new(g_str_hash, g_str_equal) };
	gs_batch_pool_join(pool);
	if (!writer->file)
		return NULL;
	for (int step = 0; step < STEP_COUNT; step++) {
		writer->steps[step] = g_thread_pool_new(steps[step], writer, 1, TRUE, error);
		if (!writer->steps[step])
			return NULL;
	}
	return g_steal_pointer(&writer);
}

static void delay_bytes(GsProgress *progress, uint64_t bytes)
{
	((GsPackWriter *)progress)->delayed_bytes += bytes;
}

GsProgress *gs_pack_writer_delay_progress(GsPackWriter *writer, GsProgress *shown)
{
	writer->delayed.advance = delay_bytes;
	writer->shown = shown;
	return &writer->delayed;
}

GS_MUST_CHECK static bool check_writer(GsPackWriter *writer, GError **error)
{
	const GError *failure = g_atomic_pointer_get(&writer->write_error);

	if (writer->is_interrupted && g_atomic_int_get(writer->is_interrupted))
		return gs_fail(error, GS_ERROR_FAILED, "it was interrupted");
	if (failure)
		g_propagate_error(error, g_error_copy(failure));
	return !failure;
}

static void submit(GsPackWriter *writer)
{
	GsBatch *batch = g_steal_pointer(&writer->filling);

	if (!batch)
		return;
	batch->progress_bytes = atomic_exchange(&writer->delayed_bytes, 0);
	gs_batch_pool_compress(writer->pool, batch);
	for (int step = 0; step < STEP_COUNT; step++)
		g_thread_pool_push(writer->steps[step], batch, NULL);
}

bool gs_pack_writer_add(GsPackWriter *writer, GsSource *content, uint64_t size, char *magic,
			char *sha256, GError **error)
{
	size_t piece_size = gs_codec_piece_size(writer->pack->codec);
	GsBlob *blob = gs_blob_new(writer->pack);

	g_ptr_array_add(writer->blobs, blob);
	do {
		size_t len = MIN(size - blob->size, piece_size);

		if (writer->filling && writer->filling->used + len > piece_size)
			submit(writer);
		if (!writer->filling)
			writer->filling = gs_batch_pool_take(writer->pool, &writer->held_batches);

		uint8_t *data = writer->filling->data + writer->filling->used;
		ssize_t count = gs_source_read_full(content, data, len, error);

		if (count < 0 || !check_writer(writer, error))
			return false;
		if ((size_t)count < len)
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "a file ends before its stated size");
		if (magic && blob->size == 0)
			memcpy(magic, data, MIN(len, GS_MAGIC_SIZE));
		blob->size += len;
		writer->filling->used += len;

		GsSegment segment = { .blob = blob,
				      .data = data,
				      .len = len,
				      .is_last = blob->size == size,
				      .sha256_out = sha256 };

		g_array_append_val(writer->filling->segments, segment);
	} while (blob->size < size);
	return true;
}

static void stop_steps(GsPackWriter *writer)
{
	for (int step = 0; step < STEP_COUNT; step++)
		if (writer->steps[step])
			g_thread_pool_free(g_steal_pointer(&writer->steps[step]), FALSE, TRUE);
}

GsPack *gs_pack_writer_finish(GsPackWriter *writer, GError **error)
{
	submit(writer);
	stop_steps(writer);
	if (!check_writer(writer, error))
		return NULL;

	size_t count;
	g_autofree GsBlob **blobs = (GsBlob **)g_ptr_array_steal(writer->blobs, &count);

	for (size_t i = 0; i < count; i++) {
		bool is_new = g_hash_table_lookup(writer->written, blobs[i]->sha256) == blobs[i];

		g_ptr_array_add(is_new ? writer->pack->blobs : writer->blobs, blobs[i]);
	}
	g_autoptr(GString) index = gs_pack_index(writer->pack, writer->end);

	if (writer->pack->blobs->len > 0 &&
	    (!gs_new_file_write_at(writer->file, writer->end, index->str, index->len, error) ||
	     !gs_new_file_commit(writer->file, writer->end + index->len, error)))
		return NULL;
	return g_steal_pointer(&writer->pack);
}

void gs_pack_writer_free(GsPackWriter *writer)
{
	if (!writer)
		return;
	stop_steps(writer);
	gs_new_file_free(writer->file);
	if (writer->filling)
		gs_batch_pool_give_back(writer->pool, writer->filling, &writer->held_batches);
	gs_batch_pool_leave(writer->pool);
	g_ptr_array_unref(writer->blobs);
	gs_digest_free(writer->sha256);
	gs_digest_free(writer->md5);
	g_hash_table_unref(writer->written);
	g_clear_error(&writer->write_error);
	gs_pack_free(writer->pack);
	g_free(writer);
}
