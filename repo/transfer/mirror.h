/* Brings a replica to the state that its upstream has signed, or leaves it as it is. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	bool changed;
	unsigned files;
	uint64_t bytes;
} GsMirrored;

/* `location` is a URL, a folder or a bundle; `key_path` holds the pinned public key. */
GS_MUST_CHECK bool gs_mirror(GsRepository *repository, const char *location, const char *key_path,
			     GsMirrored *mirrored, GError **error);
