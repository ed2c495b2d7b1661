/* Brings a replica to the state that its upstream has signed, or leaves it as it is. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	bool changed;
	/* What was fetched. Files with the same content count once. */
	unsigned files;
	uint64_t bytes;
} GsMirrorResult;

/* `location` is a URL, a folder or a bundle; `key_path` holds the pinned public key. `patience` is
 * that of gs_fetcher_new(). */
GS_MUST_CHECK bool gs_mirror(GsRepository *repository, const char *location, const char *key_path,
			     unsigned patience, GsMirrorResult *result, GError **error);
