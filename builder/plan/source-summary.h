/*
 * A sketch is a component with its facts but without its files. That is enough to assemble wholes
 * and name their groups; the files are loaded only for a group that has to be planned.
 */
#pragma once

#include "builder/plan/cache.h"
#include "builder/plan/source.h"

typedef struct GsSketches GsSketches;

/* `memo` may be NULL. */
GsSketches *gs_sketches_new(const GsRecipes *recipes, GsStore *store, GsMemo *memo);
bool gs_sketches_add_stored(GsSketches *sketches, const char *id, GError **error);
/* Borrows the GsComponent of one download. */
void gs_sketches_add_identified(GsSketches *sketches, GPtrArray *components);
/* GsComponent, in the order they were added. */
const GPtrArray *gs_sketches_all(const GsSketches *sketches);
void gs_sketches_free(GsSketches *sketches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSketches, gs_sketches_free)

/* These take a whole that was assembled from sketches. */
size_t gs_sketch_count_files(const GsWhole *whole);
/* A SHA-256 of its files' paths and contents. */
void gs_sketch_digest_files(const GsWhole *whole, char *hex);
/* The same whole, with its files. */
GsWhole *gs_sketch_fill_in(GsSketches *sketches, const GsWhole *whole, GError **error);
