/* These functions let import.c add a pack to the store. Nothing outside this folder uses them. */
#pragma once

#include "builder/store/pack-writer.h"
#include "builder/store/store.h"

/* Starts the next pack. */
GS_MUST_CHECK GsPackWriter *gs_store_begin_pack(GsStore *store, const GsImportOptions *options,
						GError **error);
/* Finishes the pack and makes its contents readable. It stays pending until gs_store_keep(). */
GS_MUST_CHECK bool gs_store_end_pack(GsStore *store, GsPackWriter *writer, GError **error);
