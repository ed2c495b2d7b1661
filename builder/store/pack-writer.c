/*
 * The caller fills a batch with whole pieces. Three steps then share it: SHA-256 and MD5, each on
 * one thread so that it sees the batches in order, and compression, on any thread of its pool. The
 * writer waits for all three, batch by batch, and hands the memory back. The fixed number of
 * batches bounds memory and holds the caller back.
 */
#include "builder/store/pack-writer.h"

#include "builder/base/array.h"
#include "builder/base/file.h"

#include <isa-l/crc.h>

enum {
	SHA256_STEP,
	MD5_STEP,
	COMPRESS_STEP,
	WRITE_STEP,
	STEP_COUNT
};
/* Beyond one for each compressing thread: slack for the other steps. */
enum {
	SPARE_BYTES = 12 << 20,
	MIN_SPARE_BATCHES = 2
};

typedef struct {
	GsBlob *blob;
	const uint8_t *data;
	size_t len;
	bool is_last;
	char *sha256_out;
	GsPiece piece;
} Segment;

typedef struct {
	uint8_t *data;
	size_t used;
	GArray *segments;
	GsEncoder *encoder;
	GByteArray *packed;
	/* A token from each step that is through with the batch. */
	GAsyncQueue *finished;
} Batch;

struct GsIntake {
	GsPack *pack;
	GsNewFile *file;
	GThreadPool *steps[STEP_COUNT];
	GPtrArray *batches;
	GAsyncQueue *idle;
	Batch *filling;
	/* Owns every blob until the pack takes the new ones. */
	GPtrArray *blobs;
	GsDigest *sha256;
	GsDigest *md5;

	/* The writer's, until it has stopped. */
	GHashTable *stored;
	GHashTable *written;
	uint64_t end;
	GError *write_error;
};

static void batch_free(Batch *batch)
{
	g_free(batch->data);
	g_array_unref(batch->segments);
	gs_encoder_free(batch->encoder);
	g_byte_array_unref(batch->packed);
	g_async_queue_unref(batch->finished);
	g_free(batch);
}

static Batch *batch_new(GsCodec codec)
{
	Batch *batch = g_new(Batch, 1);

	*batch = (Batch){ .data = g_malloc(gs_codec_piece_size(codec)),
			  .segments = g_array_new(FALSE, FALSE, sizeof(Segment)),
			  .encoder = gs_encoder_new(codec),
			  .packed = g_byte_array_new(),
			  .finished = g_async_queue_new() };
	return batch;
}

static Segment *segment_at(const Batch *batch, unsigned index)
{
	return index < batch->segments->len ? &g_array_index(batch->segments, Segment, index)
					    : NULL;
}

static void hash_batch(Batch *batch, GsDigest *digest, size_t field_offset)
{
	const Segment *segment;

	for (unsigned i = 0; (segment = segment_at(batch, i)); i++) {
		gs_digest_update(digest, segment->data, segment->len);
		if (segment->is_last)
			gs_digest_finish(digest, G_STRUCT_MEMBER_P(segment->blob, field_offset));
	}
	g_async_queue_push(batch->finished, batch);
}

static void sha256_step(void *batch, void *intake)
{
	hash_batch(batch, ((GsIntake *)intake)->sha256, offsetof(GsBlob, sha256));
}

static void md5_step(void *batch, void *intake)
{
	hash_batch(batch, ((GsIntake *)intake)->md5, offsetof(GsBlob, md5));
}

static void compress_step(void *data, void *intake G_GNUC_UNUSED)
{
	Batch *batch = data;
	Segment *segment;

	for (unsigned i = 0; (segment = segment_at(batch, i)); i++)
		if (segment->len > 0)
			segment->piece = gs_encoder_encode(batch->encoder, segment->data,
							   segment->len, batch->packed);
	g_async_queue_push(batch->finished, batch);
}

static void write_segment(GsIntake *intake, const Segment *segment, const uint8_t *packed,
			  size_t len)
{
	GsBlob *blob = segment->blob;
	GError *error = NULL;

	if (blob->pieces->len == 0)
		blob->offset = intake->end;
	if (len > 0) {
		g_array_append_val(blob->pieces, segment->piece);
		blob->packed_crc32 = crc32_gzip_refl(blob->packed_crc32, packed, len);
	}
	if (segment->is_last) {
		if (segment->sha256_out)
			memcpy(segment->sha256_out, blob->sha256, sizeof blob->sha256);
		/* A content is known only at its end; the next one overwrites a duplicate. */
		if (g_hash_table_contains(intake->stored, blob->sha256) ||
		    g_hash_table_contains(intake->written, blob->sha256)) {
			intake->end = blob->offset;
			return;
		}
		g_hash_table_insert(intake->written, blob->sha256, blob);
	}
	if (!intake->write_error &&
	    !gs_new_file_write_at(intake->file, intake->end, packed, len, &error))
		g_atomic_pointer_set(&intake->write_error, error);
	intake->end += len;
}

static void write_step(void *data, void *context)
{
	Batch *batch = data;
	GsIntake *intake = context;
	const Segment *segment;
	size_t position = 0;

	for (int step = 0; step < WRITE_STEP; step++)
		g_async_queue_pop(batch->finished);
	for (unsigned i = 0; (segment = segment_at(batch, i)); i++) {
		size_t len = gs_piece_extent(&segment->piece, intake->pack->codec);

		write_segment(intake, segment, len ? batch->packed->data + position : NULL, len);
		position += len;
	}
	batch->used = 0;
	g_array_set_size(batch->segments, 0);
	g_byte_array_set_size(batch->packed, 0);
	g_async_queue_push_front(intake->idle, batch);
}

GsIntake *gs_intake_new(const char *path, GsCodec codec, unsigned jobs, GHashTable *stored,
			GError **error)
{
	static const GFunc steps[STEP_COUNT] = { sha256_step, md5_step, compress_step, write_step };
	g_autoptr(GsIntake) intake = g_new(GsIntake, 1);
	size_t spare = MAX(SPARE_BYTES / gs_codec_piece_size(codec), MIN_SPARE_BATCHES);

	*intake = (GsIntake){ .pack = gs_pack_new(path, codec),
			      .file = gs_new_file_open(path, 0644, error),
			      .batches = gs_array_new(batch_free),
			      .idle = g_async_queue_new(),
			      .blobs = gs_array_new(gs_blob_free),
			      .sha256 = gs_digest_new(GS_SHA256),
			      .md5 = gs_digest_new(GS_MD5),
			      .stored = stored,
			      .written = g_hash_table_new(g_str_hash, g_str_equal) };
	if (!intake->file)
		return NULL;
	for (int step = 0; step < STEP_COUNT; step++) {
		intake->steps[step] = g_thread_pool_new(
			steps[step], intake, step == COMPRESS_STEP ? jobs : 1, TRUE, error);
		if (!intake->steps[step])
			return NULL;
	}
	for (size_t i = 0; i < jobs + spare; i++) {
		g_ptr_array_add(intake->batches, batch_new(codec));
		g_async_queue_push(intake->idle, intake->batches->pdata[i]);
	}
	intake->filling = g_async_queue_pop(intake->idle);
	return g_steal_pointer(&intake);
}

static bool check_writer(GsIntake *intake, GError **error)
{
	const GError *failure = g_atomic_pointer_get(&intake->write_error);

	if (failure)
		g_propagate_error(error, g_error_copy(failure));
	return !failure;
}

static void submit(GsIntake *intake)
{
	for (int step = 0; step < STEP_COUNT; step++)
		g_thread_pool_push(intake->steps[step], intake->filling, NULL);
	intake->filling = g_async_queue_pop(intake->idle);
}

bool gs_intake_add(GsIntake *intake, GsSource *content, uint64_t size, char *magic, char *sha256,
		   GError **error)
{
	size_t piece_size = gs_codec_piece_size(intake->pack->codec);
	GsBlob *blob = gs_blob_new(intake->pack);

	g_ptr_array_add(intake->blobs, blob);
	do {
		size_t len = MIN(size - blob->size, piece_size);

		if (intake->filling->used + len > piece_size)
			submit(intake);

		uint8_t *data = intake->filling->data + intake->filling->used;
		ssize_t count = gs_source_read_full(content, data, len, error);

		if (count < 0 || !check_writer(intake, error))
			return false;
		if ((size_t)count < len)
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "a file ends before its stated size");
		if (magic && blob->size == 0)
			memcpy(magic, data, MIN(len, GS_MAGIC_SIZE));
		blob->size += len;
		intake->filling->used += len;

		Segment segment = { .blob = blob,
				    .data = data,
				    .len = len,
				    .is_last = blob->size == size,
				    .sha256_out = sha256 };

		g_array_append_val(intake->filling->segments, segment);
	} while (blob->size < size);
	return true;
}

static void stop_steps(GsIntake *intake)
{
	for (int step = 0; step < STEP_COUNT; step++)
		if (intake->steps[step])
			g_thread_pool_free(g_steal_pointer(&intake->steps[step]), FALSE, TRUE);
}

GsPack *gs_intake_finish(GsIntake *intake, GError **error)
{
	submit(intake);
	stop_steps(intake);
	if (!check_writer(intake, error))
		return NULL;

	size_t count;
	g_autofree GsBlob **blobs = (GsBlob **)g_ptr_array_steal(intake->blobs, &count);

	for (size_t i = 0; i < count; i++) {
		bool is_new = g_hash_table_lookup(intake->written, blobs[i]->sha256) == blobs[i];

		g_ptr_array_add(is_new ? intake->pack->blobs : intake->blobs, blobs[i]);
	}
	g_autoptr(GString) index = gs_pack_index(intake->pack, intake->end);

	if (intake->pack->blobs->len > 0 &&
	    (!gs_new_file_write_at(intake->file, intake->end, index->str, index->len, error) ||
	     !gs_new_file_commit(intake->file, intake->end + index->len, error)))
		return NULL;
	return g_steal_pointer(&intake->pack);
}

void gs_intake_free(GsIntake *intake)
{
	if (!intake)
		return;
	stop_steps(intake);
	gs_new_file_free(intake->file);
	g_ptr_array_unref(intake->batches);
	g_async_queue_unref(intake->idle);
	g_ptr_array_unref(intake->blobs);
	gs_digest_free(intake->sha256);
	gs_digest_free(intake->md5);
	g_hash_table_unref(intake->written);
	g_clear_error(&intake->write_error);
	gs_pack_free(intake->pack);
	g_free(intake);
}
