/* A package's file, hashed as it is written. */
#pragma once

#include "builder/package/writer.h"

/* Finishing the sink fills in `wrapped`. */
GsSink *gs_output_open(const char *path, GsWrapped *wrapped, GError **error);
