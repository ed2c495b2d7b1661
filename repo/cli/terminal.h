/* Notices and the progress line, on standard error. */
#pragma once

#include "builder/base/progress.h"

/* The progress line appears only on a terminal. */
GsProgress *gs_terminal_progress(void);
