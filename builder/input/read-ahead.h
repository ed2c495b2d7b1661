/* A read-ahead source lets what produces a stream and what consumes it run side by side. */
#pragma once

#include "builder/base/stream.h"

/* Returns a source that reads `from` on a thread of its own, until it is freed. It borrows `from`.
 */
GsSource *gs_source_new_read_ahead(GsSource *from);
