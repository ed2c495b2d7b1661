/* This module fetches files with libcurl, and resumes them after a dropped connection. */
#pragma once

#include "builder/base/progress.h"

/* A fetcher keeps its connection open, and serves one thread at a time. */
typedef struct GsFetcher GsFetcher;

/*
 * `base` is an http, https or file URL. After a failure that may pass, a transfer is retried with
 * growing pauses until it has got no further for `patience` seconds. Create the first fetcher
 * before starting threads.
 */
GsFetcher *gs_fetcher_new(const char *base, unsigned patience, GsProgress *progress);
void gs_fetcher_free(GsFetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsFetcher, gs_fetcher_free)

/*
 * Fetches `name`, relative to the base URL, into the file at `path`, resuming after the bytes that
 * the file has. Fails if there are more than `limit` bytes in all.
 */
GS_MUST_CHECK bool gs_fetcher_get(GsFetcher *fetcher, const char *name, const char *path,
				  uint64_t limit, GError **error);

/* Returns a copy of the URL without its user name and password, for use in messages. */
char *gs_url_without_password(const char *url);
