/*
 * A sketch is a component with its facts but without its files. That is enough to assemble wholes
 * and name their groups; the files are loaded only for a group that has to be planned.
 */
#pragma once

#include "builder/plan/cache.h"
#include "builder/plan/source.h"

typedef struct GsSummaries GsSummaries;

/* `cache` may be NULL. */
GsSummaries *gs_summaries_new(const GsRecipes *recipes, GsStore *store, GsPlanCache *cache);
GS_MUST_CHECK bool gs_summaries_add_stored(GsSummaries *summaries, const char *id, GError **error);
/* Borrows the GsComponent of one download. */
void gs_summaries_add_identified(GsSummaries *summaries, GPtrArray *components);
/* GsComponent, in the order they were added. */
const GPtrArray *gs_summaries_all(const GsSummaries *summaries);
void gs_summaries_free(GsSummaries *summaries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSummaries, gs_summaries_free)

/* These take a whole that was assembled from sketches. */
size_t gs_summary_count_files(const GsSourceTree *source);
/* A SHA-256 of its files' paths and contents. */
void gs_summary_digest_files(const GsSourceTree *source, char *hex);
/* The same whole, with its files. */
GS_MUST_CHECK GsSourceTree *gs_summary_fill_in(GsSummaries *summaries, const GsSourceTree *source,
					       GError **error);
