/* A package's file, hashed as it is written. */
#pragma once

#include "builder/package/writer.h"

/* Finishing the sink fills in `written`. */
GS_MUST_CHECK GsSink *gs_output_open(const char *path, GsWrittenFile *written, GError **error);
