/* gzip, xz, zstd and bzip2, told apart by their first bytes. */
#pragma once

#include "builder/input/peek-stream.h"

bool gs_is_compressed(const uint8_t *data, size_t len);

/*
 * Decodes joined streams up to the first bytes that are not one; data that is not compressed passes
 * through. At the end, the name of the stream's own check joins `verified` (strings).
 */
GS_MUST_CHECK GsSource *gs_decoder_new(GsPeekStream *from, GPtrArray *verified, GError **error);
