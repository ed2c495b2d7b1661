#include "builder/store/batch-pool.h"

#include "builder/base/array.h"

/* Each job has a batch. Spare ones keep the other steps busy. */
enum {
	SPARE_BYTES_OF_ONE_JOB = 4 << 20,
	SPARE_BYTES = 8 << 20,
	SPARE_BYTES_PER_JOB = 2 << 20,
	MIN_SPARE_BATCHES = 2
};

struct GsBatchPool {
	GsCodec codec;
	GThreadPool *compressors;
	unsigned limit;

	GMutex lock;
	GCond changed;
	unsigned writers;
	unsigned taken;
	GPtrArray *idle;
};

static GsBatch *batch_new(GsCodec codec)
{
	GsBatch *batch = g_new(GsBatch, 1);

	*batch = (GsBatch){ .data = g_malloc(gs_codec_piece_size(codec)),
			    .segments = g_array_new(FALSE, FALSE, sizeof(GsSegment)),
			    .encoder = gs_encoder_new(codec),
			    .packed = g_byte_array_new(),
			    .finished = g_async_queue_new() };
	return batch;
}

static void batch_free(GsBatch *batch)
{
	g_free(batch->data);
	g_array_unref(batch->segments);
	gs_encoder_free(batch->encoder);
	g_byte_array_unref(batch->packed);
	g_async_queue_unref(batch->finished);
	g_free(batch);
}

GsSegment *gs_batch_segment(const GsBatch *batch, unsigned index)
{
	return index < batch->segments->len ? &g_array_index(batch->segments, GsSegment, index)
					    : NULL;
}

static void compress_batch(void *data, void *context G_GNUC_UNUSED)
{
	GsBatch *batch = data;
	GsSegment *segment;

	for (unsigned i = 0; (segment = gs_batch_segment(batch, i)); i++)
		if (segment->len > 0)
			segment->piece = gs_encoder_encode(batch->encoder, segment->data,
							   segment->len, batch->packed);
	g_async_queue_push(batch->finished, batch);
}

GsBatchPool *gs_batch_pool_new(GsCodec codec, unsigned jobs, GError **error)
{
	GThreadPool *compressors = g_thread_pool_new(compress_batch, NULL, jobs, TRUE, error);

	if (!compressors)
		return NULL;

	GsBatchPool *pool = g_new(GsBatchPool, 1);
	size_t spare_bytes = jobs == 1 ? SPARE_BYTES_OF_ONE_JOB
				       : SPARE_BYTES + (size_t)jobs * SPARE_BYTES_PER_JOB;
	size_t spare = spare_bytes / gs_codec_piece_size(codec);

	*pool = (GsBatchPool){ .codec = codec,
			       .compressors = compressors,
			       .limit = jobs + MAX(spare, MIN_SPARE_BATCHES),
			       .idle = gs_array_new(batch_free) };
	g_mutex_init(&pool->lock);
	g_cond_init(&pool->changed);
	return pool;
}

void gs_batch_pool_free(GsBatchPool *pool)
{
	if (!pool)
		return;
	g_thread_pool_free(pool->compressors, FALSE, TRUE);
	g_ptr_array_unref(pool->idle);
	g_cond_clear(&pool->changed);
	g_mutex_clear(&pool->lock);
	g_free(pool);
}

void gs_batch_pool_join(GsBatchPool *pool)
{
	g_mutex_lock(&pool->lock);
	pool->writers++;
	g_mutex_unlock(&pool->lock);
}

void gs_batch_pool_leave(GsBatchPool *pool)
{
	g_mutex_lock(&pool->lock);
	if (--pool->writers == 0)
		g_ptr_array_set_size(pool->idle, 0);
	g_cond_broadcast(&pool->changed);
	g_mutex_unlock(&pool->lock);
}

GsBatch *gs_batch_pool_take(GsBatchPool *pool, unsigned *held)
{
	GsBatch *batch = NULL;

	g_mutex_lock(&pool->lock);
	while (pool->taken == pool->limit || *held * pool->writers >= pool->limit)
		g_cond_wait(&pool->changed, &pool->lock);
	pool->taken++;
	(*held)++;
	/* The batch that was used last is the most likely to be in a core's cache. */
	if (pool->idle->len > 0)
		batch = g_ptr_array_steal_index(pool->idle, pool->idle->len - 1);
	g_mutex_unlock(&pool->lock);
	return batch ? batch : batch_new(pool->codec);
}

void gs_batch_pool_compress(GsBatchPool *pool, GsBatch *batch)
{
	g_thread_pool_push(pool->compressors, batch, NULL);
}

void gs_batch_pool_give_back(GsBatchPool *pool, GsBatch *batch, unsigned *held)
{
	batch->used = 0;
	g_array_set_size(batch->segments, 0);
	g_byte_array_set_size(batch->packed, 0);

	g_mutex_lock(&pool->lock);
	g_ptr_array_add(pool->idle, batch);
	pool->taken--;
	(*held)--;
	g_cond_broadcast(&pool->changed);
	g_mutex_unlock(&pool->lock);
}
