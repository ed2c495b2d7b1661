/*
 * Readers import downloads side by side, the largest first. Each writes to a staging store, and
 * nothing reaches the real one before gs_readers_take(). So the order of those calls alone decides
 * the packs, and which error is met first.
 */
#pragma once

#include "builder/store/store.h"

typedef struct GsReaders GsReaders;
typedef struct GsReadJob GsReadJob;

/*
 * Runs on a reader's thread, and imports `path` into `store` with these options, as
 * gs_store_import() does. It may advance their progress, but gives neither steps nor notices.
 */
typedef GsListing *(*GsReadFunc)(GsStore *store, const char *path, const GsImportOptions *options,
				 void *data, GError **error);

/*
 * There are up to options->jobs readers. Until they are freed, the store may be read, but not kept,
 * transcoded, scrubbed or pruned.
 */
GsReaders *gs_readers_new(GsStore *store, const GsImportOptions *options);
/* Queues a download of `size` bytes. Any thread may call it. The readers own the result. */
GsReadJob *gs_readers_add(GsReaders *readers, const char *path, uint64_t size, GsReadFunc read,
			  void *data);
/* Lets the readers begin, with what is queued and what is added later. Taking does so too. */
void gs_readers_start(GsReaders *readers);
/*
 * Waits for a download, makes its contents pending in the store, and returns its listing. Each is
 * taken at most once. Only this call begins a step of the progress, which covers all that is
 * unread.
 */
GS_MUST_CHECK GsListing *gs_readers_take(GsReaders *readers, GsReadJob *reading, GError **error);
/* Interrupts the readers, and deletes what was not taken. */
void gs_readers_free(GsReaders *readers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsReaders, gs_readers_free)
