/* Between store.c and import.c. */
#pragma once

#include "builder/store/pack-writer.h"
#include "builder/store/store.h"

/* Starts the next pack. */
GS_MUST_CHECK GsPackWriter *gs_store_begin_pack(GsStore *store, const GsImportOptions *options,
						GError **error);
/* Finishes it and makes its contents readable. It is pending. */
GS_MUST_CHECK bool gs_store_end_pack(GsStore *store, GsPackWriter *writer, GError **error);
