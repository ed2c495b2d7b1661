/* A filter that takes checksums of what passes, and compares them with the recorded ones. */
#pragma once

#include "builder/base/progress.h"
#include "builder/input/peek-stream.h"

typedef enum {
	/* POSIX cksum, in decimal. */
	GS_SUM_CKSUM,
	GS_SUM_MD5,
	GS_SUM_SHA256,
	GS_SUM_COUNT
} GsSumKind;

typedef struct GsSums GsSums;

/* Borrows `from`. */
GsSums *gs_sums_new(GsSource *from);
void gs_sums_free(GsSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSums, gs_sums_free)

/* Before any data. NULL, or nothing but zeros, means that none was recorded. */
void gs_sums_expect(GsSums *sums, GsSumKind kind, const char *value);
/* Counts bytes that were read before the filter existed. */
void gs_sums_add(GsSums *sums, const void *data, size_t len);
GsSource *gs_sums_source(GsSums *sums);
/* Once all was read. Adds the names of the sums to `verified` (strings). */
bool gs_sums_check(GsSums *sums, GPtrArray *verified, GError **error);

/* Adds what passes to `digest`, and to the reporter's progress. Borrows all three. */
GsSource *gs_source_new_identifying(GsSource *from, GsDigest *digest, GsReporter *reporter);
