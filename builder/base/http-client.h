/* This module fetches files with libcurl, and resumes them after a dropped connection. */
#pragma once

#include "builder/base/progress.h"

enum {
	GS_MAX_CONNECTIONS = 4
};

/* A fetcher keeps its connections open, and serves one thread at a time. */
typedef struct GsFetcher GsFetcher;

/*
 * After a failure that may pass, a transfer is retried with growing pauses until it has got no
 * further for `patience` seconds. Create the first fetcher before starting threads.
 */
GsFetcher *gs_fetcher_new(unsigned patience, GsProgress *progress);
void gs_fetcher_free(GsFetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsFetcher, gs_fetcher_free)

/*
 * `url` is an http, https or file URL, and `name` is what messages call it. If there is nothing at
 * the URL, these fail with GS_ERROR_NOT_FOUND. More than `limit` bytes are an error.
 */

typedef struct {
	const char *url;
	const char *name;
	const char *path;
	uint64_t limit;
} GsFetch;

/*
 * Fetches into the file at `path`, resuming after the bytes that it has, and writes its digest to
 * `sha256`. If that is not `expected`, which may be NULL, it deletes the file and still succeeds.
 */
GS_MUST_CHECK bool gs_fetcher_get(GsFetcher *fetcher, const GsFetch *fetch, const char *expected,
				  char *sha256, GError **error);
/* Fetches into memory. */
GS_MUST_CHECK GBytes *gs_fetcher_read(GsFetcher *fetcher, const char *url, const char *name,
				      uint64_t limit, GError **error);
/* Asks only for the size, which is 0 if the server does not tell. */
GS_MUST_CHECK bool gs_fetcher_size(GsFetcher *fetcher, const char *url, const char *name,
				   uint64_t *size, GError **error);

typedef struct {
	GS_MUST_CHECK bool (*fetch)(GsFetcher *fetcher, void *item, void *context, GError **error);
	void *context;
	unsigned connections;
	unsigned patience;
	GsProgress *progress;
} GsParallelFetch;

/* Calls `fetch` for each item as gs_parallel_for() would, with a thread for each connection. */
GS_MUST_CHECK bool gs_fetch_in_parallel(const GsParallelFetch *options, const GPtrArray *items,
					GError **error);

/* Returns the URL of a path below `base`. The path is escaped. */
char *gs_url_join(const char *base, const char *path);
/* Returns a copy of the URL without its user name and password, for use in messages. */
char *gs_url_without_password(const char *url);
