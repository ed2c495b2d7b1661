/*
 * Deletes from the store what no kept download uses: listings, packs and unfinished files. A pack
 * that is partly unused is rewritten without those contents, unless that gains little.
 */
#pragma once

#include "builder/store/store.h"

typedef struct GsStorePrune GsStorePrune;

/*
 * Works out what can go, and changes nothing. It fails if the listing of one of `kept_ids` is lost
 * or damaged, since what that download uses is then unknown. The result borrows the store.
 */
GS_MUST_CHECK GsStorePrune *gs_store_prune_plan(GsStore *store, const GPtrArray *kept_ids,
						GError **error);
/* Returns the bytes that gs_store_prune_run() frees. */
uint64_t gs_store_prune_size(const GsStorePrune *prune);
/* Wherever it fails or is killed, the kept downloads stay whole. */
GS_MUST_CHECK bool gs_store_prune_run(const GsStorePrune *prune, GError **error);
void gs_store_prune_free(GsStorePrune *prune);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsStorePrune, gs_store_prune_free)
