/* A rewrite copies some of a pack's contents into a smaller pack, without decompressing them. */
#pragma once

#include "builder/store/pack.h"

typedef struct {
	/* Both packs have just the blobs that stay. */
	GsPack *from, *to;
	/* The new pack's index, and the size of its file with that. */
	GString *index;
	uint64_t size;
} GsPackRewrite;

/* Plans a pack at `path` with those blobs of `old` that are in the set. It borrows nothing. */
GsPackRewrite *gs_pack_rewrite_new(const GsPack *old, GHashTable *blobs, const char *path);
/* Creates or replaces the file atomically. */
GS_MUST_CHECK bool gs_pack_rewrite_run(const GsPackRewrite *rewrite, GError **error);
void gs_pack_rewrite_free(GsPackRewrite *rewrite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPackRewrite, gs_pack_rewrite_free)
