/* How modules, which never print, tell the user what is going on. */
#pragma once

#include "builder/base/error.h"

typedef struct GsProgress GsProgress;
struct GsProgress {
	void (*notice)(GsProgress *self, const char *message);
	/* A step of `total` bytes begins; a NULL label ends the last one. */
	void (*step)(GsProgress *self, const char *label, uint64_t total);
	/* May be called from any thread. */
	void (*advance)(GsProgress *self, uint64_t bytes);
};

/* Each accepts a NULL reporter. */
void gs_progress_notice(GsProgress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);
void gs_progress_step(GsProgress *progress, const char *label, uint64_t total);
void gs_progress_advance(GsProgress *progress, uint64_t bytes);
