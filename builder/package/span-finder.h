/* Finds the store's blobs in a package that was written earlier, so that it can get a delta. */
#pragma once

#include "builder/package/writer.h"

typedef struct GsSpanFinder GsSpanFinder;

/* Reads the start of every blob. The store must keep them for as long as the finder exists. */
GS_MUST_CHECK GsSpanFinder *gs_span_finder_new(GsStore *store, GError **error);
void gs_span_finder_free(GsSpanFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSpanFinder, gs_span_finder_free)

/* Returns each GsSpan of the file, in order. Blobs of a few bytes are not looked for. */
GS_MUST_CHECK GArray *gs_span_finder_search(const GsSpanFinder *finder, const char *path,
					    GError **error);
