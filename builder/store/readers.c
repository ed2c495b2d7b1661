#include "builder/store/readers.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/store/store-private.h"

#include <malloc.h>

enum {
	REDRAW_MICROSECONDS = 200000
};

struct GsReadJob {
	/* It comes first, so that the progress which a reader advances leads here. */
	GsProgress progress;
	GsReaders *readers;
	char *path;
	uint64_t size;
	GsReadFunc read;
	void *data;

	/* The readers' lock guards these two. */
	uint64_t unread;
	bool is_finished;
	/* These belong to the reader until it has finished. */
	GsStore *staging;
	GsListing *listing;
	GError *error;
};

struct GsReaders {
	GsStore *store;
	GsImportOptions options;
	/* This is read and set atomically. */
	int is_stopping;

	/* The lock guards all below. */
	GMutex lock;
	GCond changed;
	GPtrArray *threads;
	/* The array owns every GsReadJob, and the queue has those that wait, the largest first. */
	GPtrArray *readings;
	GQueue waiting;
	unsigned unfinished;
	bool is_started;
	bool shows_progress;
};

static void reading_free(GsReadJob *reading)
{
	gs_store_free(reading->staging);
	gs_listing_free(reading->listing);
	g_clear_error(&reading->error);
	g_free(reading->path);
	g_free(reading);
}

GsReaders *gs_readers_new(GsStore *store, const GsImportOptions *options)
{
	GsReaders *readers = g_new(GsReaders, 1);

	*readers = (GsReaders){ .store = store,
				.options = *options,
				.threads = g_ptr_array_new(),
				.readings = gs_array_new(reading_free) };
	g_mutex_init(&readers->lock);
	g_cond_init(&readers->changed);
	return readers;
}

static void advance(GsProgress *progress, uint64_t bytes)
{
	GsReadJob *reading = (GsReadJob *)progress;
	GsReaders *readers = reading->readers;

	g_mutex_lock(&readers->lock);
	bytes = MIN(bytes, reading->unread);
	reading->unread -= bytes;
	if (readers->shows_progress)
		gs_progress_advance(readers->options.progress, bytes);
	g_mutex_unlock(&readers->lock);
}

static void read_download(GsReaders *readers, GsReadJob *reading)
{
	GsImportOptions options = readers->options;

	options.progress = &reading->progress;
	reading->staging = gs_store_stage(readers->store, &readers->is_stopping);
	reading->listing = reading->read(reading->staging, reading->path, &options, reading->data,
					 &reading->error);
	if (!reading->listing)
		g_clear_pointer(&reading->staging, gs_store_free);
	advance(&reading->progress, reading->size);
}

static void *run_reader(void *data)
{
	GsReaders *readers = data;

	g_mutex_lock(&readers->lock);
	while (!g_atomic_int_get(&readers->is_stopping)) {
		GsReadJob *reading =
			readers->is_started ? g_queue_pop_head(&readers->waiting) : NULL;

		if (!reading) {
			g_cond_wait(&readers->changed, &readers->lock);
			continue;
		}
		g_mutex_unlock(&readers->lock);
		read_download(readers, reading);
		g_mutex_lock(&readers->lock);
		reading->is_finished = true;
		readers->unfinished--;
		g_cond_broadcast(&readers->changed);
	}
	g_mutex_unlock(&readers->lock);
	return NULL;
}

/* Of two with the same size, the one that waits already stays ahead. */
static int compare_largest_first(const void *waiting, const void *added, void *data G_GNUC_UNUSED)
{
	return ((const GsReadJob *)waiting)->size >= ((const GsReadJob *)added)->size ? -1 : 1;
}

GsReadJob *gs_readers_add(GsReaders *readers, const char *path, uint64_t size, GsReadFunc read,
			  void *data)
{
	GsReadJob *reading = g_new(GsReadJob, 1);

	*reading = (GsReadJob){ .progress.advance = advance,
				.readers = readers,
				.path = g_strdup(path),
				.size = size,
				.read = read,
				.data = data,
				.unread = size };

	g_mutex_lock(&readers->lock);
	g_ptr_array_add(readers->readings, reading);
	g_queue_insert_sorted(&readers->waiting, reading, compare_largest_first, NULL);
	readers->unfinished++;
	if (readers->threads->len < MIN(readers->unfinished, MAX(readers->options.jobs, 1)))
		g_ptr_array_add(readers->threads, g_thread_new("reader", run_reader, readers));
	if (readers->is_started)
		g_cond_broadcast(&readers->changed);
	g_mutex_unlock(&readers->lock);
	return reading;
}

void gs_readers_start(GsReaders *readers)
{
	g_mutex_lock(&readers->lock);
	readers->is_started = true;
	g_cond_broadcast(&readers->changed);
	g_mutex_unlock(&readers->lock);
}

static void begin_step(GsReaders *readers, const GsReadJob *awaited)
{
	g_autofree char *many = g_strdup_printf("reading %u downloads", readers->unfinished);
	uint64_t total = 0;

	gs_array_foreach (const GsReadJob, reading, readers->readings)
		total += reading->unread;
	gs_progress_step(readers->options.progress,
			 readers->unfinished > 1 ? many : gs_path_name(awaited->path), total);
	readers->shows_progress = true;
}

static void end_step(GsReaders *readers)
{
	if (readers->shows_progress)
		gs_progress_step(readers->options.progress, NULL, 0);
	readers->shows_progress = false;
}

GsListing *gs_readers_take(GsReaders *readers, GsReadJob *reading, GError **error)
{
	g_mutex_lock(&readers->lock);
	if (!readers->shows_progress && !reading->is_finished)
		begin_step(readers, reading);
	g_mutex_unlock(&readers->lock);
	gs_readers_start(readers);

	g_mutex_lock(&readers->lock);
	/* One piece of xz takes seconds, and the step should be seen before the first is done. */
	while (!reading->is_finished)
		if (!g_cond_wait_until(&readers->changed, &readers->lock,
				       g_get_monotonic_time() + REDRAW_MICROSECONDS))
			gs_progress_advance(readers->options.progress, 0);
	if (readers->unfinished == 0)
		end_step(readers);
	g_mutex_unlock(&readers->lock);

	g_autoptr(GsStore) staging = g_steal_pointer(&reading->staging);

	if (!reading->listing) {
		g_propagate_error(error, g_steal_pointer(&reading->error));
		return NULL;
	}
	return gs_store_adopt(readers->store, staging, error) ? g_steal_pointer(&reading->listing)
							      : NULL;
}

void gs_readers_free(GsReaders *readers)
{
	if (!readers)
		return;
	g_mutex_lock(&readers->lock);
	g_atomic_int_set(&readers->is_stopping, true);
	end_step(readers);
	g_cond_broadcast(&readers->changed);
	g_mutex_unlock(&readers->lock);

	gs_array_foreach (GThread, thread, readers->threads)
		g_thread_join(thread);
	g_ptr_array_unref(readers->threads);
	g_queue_clear(&readers->waiting);
	g_ptr_array_unref(readers->readings);
	g_cond_clear(&readers->changed);
	g_mutex_clear(&readers->lock);
	g_free(readers);
	/* The readers' buffers would stay in their threads' heaps, where no later step uses them.
	 */
	malloc_trim(0);
}
