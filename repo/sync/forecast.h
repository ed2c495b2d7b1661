/* This module tells what `sync` would change, as far as that is known without the downloads. */
#pragma once

#include "repo/sync/sync.h"

/* Adds a text for each thing that would come or go. It follows gs_sync_fetch() in a dry run. */
GS_MUST_CHECK bool gs_sync_forecast(GsSync *sync, GPtrArray *coming, GPtrArray *going,
				    GError **error);
