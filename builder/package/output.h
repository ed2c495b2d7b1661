/* This module writes a staged file, and takes its SHA-256 and size on the way. */
#pragma once

#include "builder/package/writer.h"

/*
 * Finishing the sink fills in `written`, and freeing it unfinished deletes the file. The disk is
 * set to work at once but never waited for, so the caller must still sync the file.
 */
GS_MUST_CHECK GsSink *gs_output_open(const char *path, GsWrittenFile *written, GError **error);
