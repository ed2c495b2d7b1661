/*
 * All pack writers of a store share one pool of batches and of compressing threads. So memory grows
 * with the number of jobs, and not with its square.
 */
#pragma once

#include "builder/store/pack.h"

/* A segment is the part of one content that lies in one batch, and becomes one piece. */
typedef struct {
	GsBlob *blob;
	const uint8_t *data;
	size_t len;
	bool is_last;
	char *sha256_out;
	GsPiece piece;
} GsSegment;

typedef struct {
	/* It has room for one whole piece. */
	uint8_t *data;
	size_t used;
	GArray *segments;
	GsEncoder *encoder;
	GByteArray *packed;
	/* What the batch adds to its writer's progress once it is written. */
	uint64_t progress_bytes;
	/* Each step pushes a token here when it has finished with the batch. */
	GAsyncQueue *finished;
} GsBatch;

/* Returns NULL past the last one. */
GsSegment *gs_batch_segment(const GsBatch *batch, unsigned index);

/* Any thread may use a pool. */
typedef struct GsBatchPool GsBatchPool;

GS_MUST_CHECK GsBatchPool *gs_batch_pool_new(GsCodec codec, unsigned jobs, GError **error);
void gs_batch_pool_free(GsBatchPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsBatchPool, gs_batch_pool_free)

/* The pool holds memory only while it has writers. */
void gs_batch_pool_join(GsBatchPool *pool);
void gs_batch_pool_leave(GsBatchPool *pool);

/*
 * Waits for an empty batch. In `held`, which starts at 0, the pool counts the batches of one
 * writer, so that a fast one cannot take more than its share.
 */
GsBatch *gs_batch_pool_take(GsBatchPool *pool, unsigned *held);
/* Has each segment compressed into batch->packed. That is one step. */
void gs_batch_pool_compress(GsBatchPool *pool, GsBatch *batch);
void gs_batch_pool_give_back(GsBatchPool *pool, GsBatch *batch, unsigned *held);
