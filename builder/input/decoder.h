/* This module decompresses gzip, xz, zstd and bzip2, which it tells apart by their first bytes. */
#pragma once

#include "builder/input/peek-stream.h"

/* Returns whether the data starts like one of the four formats. */
bool gs_is_compressed(const uint8_t *data, size_t len);

/*
 * Returns a source that decompresses `from`, which it borrows. Concatenated streams are read up to
 * the first bytes that do not start one, and uncompressed data passes through. When a stream ends,
 * the name of its integrity check is added to the strings in `verified`.
 */
GS_MUST_CHECK GsSource *gs_decoder_new(GsPeekStream *from, GPtrArray *verified, GError **error);
