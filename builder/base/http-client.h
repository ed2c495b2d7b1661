/* Downloads that survive dropped connections. */
#pragma once

#include "builder/base/progress.h"

/* For one thread at a time; it keeps its connection open. */
typedef struct GsFetcher GsFetcher;

/* `base` is an http, https or file URL. Make the first one before starting threads. */
GsFetcher *gs_fetcher_new(const char *base, GsProgress *progress);
void gs_fetcher_free(GsFetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsFetcher, gs_fetcher_free)

/* Appends to the file at `path` what it lacks of `name`, which may not exceed `limit` bytes. */
GS_MUST_CHECK bool gs_fetcher_get(GsFetcher *fetcher, const char *name, const char *path,
				  uint64_t limit, GError **error);

/* For messages. */
char *gs_url_without_password(const char *url);
