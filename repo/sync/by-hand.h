/* This module looks after the lines of a lab's file whose downloads `sync` cannot fetch. */
#pragma once

#include "repo/sync/sync.h"

/* Fails unless each is under `files` or in `current`, which may be NULL. */
GS_MUST_CHECK bool gs_by_hand_require(const GsSync *sync, const GsSnapshot *current,
				      GError **error);
/* Says where to get the download of the lock's entry at `index`, and returns false. */
bool gs_by_hand_fail(const GsSync *sync, size_t index, GError **error);
