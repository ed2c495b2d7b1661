/* This module writes a package's file atomically, and takes its SHA-256 and size on the way. */
#pragma once

#include "builder/package/writer.h"

/* Finishing the sink fills in `written`. */
GS_MUST_CHECK GsSink *gs_output_open(const char *path, GsWrittenFile *written, GError **error);
