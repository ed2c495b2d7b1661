/* Notices and the progress line, on standard error. */
#pragma once

#include "builder/base/progress.h"

/* The progress line appears only on a terminal. */
GsReporter *gs_terminal_reporter(void);
