/* This header declares the readers that readers.c lists. */
#pragma once

#include "builder/recipe/readers/reading.h"

GS_MUST_CHECK bool gs_read_cuda_manifest(GsReading *reading, GError **error);
GS_MUST_CHECK bool gs_read_driver_files(GsReading *reading, GError **error);
GS_MUST_CHECK bool gs_read_driver_manifest(GsReading *reading, GError **error);
GS_MUST_CHECK bool gs_read_module_export(GsReading *reading, GError **error);
GS_MUST_CHECK bool gs_read_patch_manifest(GsReading *reading, GError **error);
GS_MUST_CHECK bool gs_read_library_links(GsReading *reading, GError **error);
GS_MUST_CHECK bool gs_read_toolkit_links(GsReading *reading, GError **error);
