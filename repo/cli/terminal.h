/* Prints notices and the progress line on standard error. */
#pragma once

#include "builder/base/progress.h"

/* Returns the one shared instance. The progress line appears only on a terminal. */
GsProgress *gs_terminal_progress(void);
