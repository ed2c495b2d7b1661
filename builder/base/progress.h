/* Modules never print. They send notices and progress through this interface instead. */
#pragma once

#include "builder/base/error.h"

typedef struct GsProgress GsProgress;
struct GsProgress {
	void (*notice)(GsProgress *self, const char *message);
	/* Begins a step of `total` bytes. A NULL label ends the current step. */
	void (*step)(GsProgress *self, const char *label, uint64_t total);
	/* Counts bytes towards the current step. It may be called from any thread. */
	void (*advance)(GsProgress *self, uint64_t bytes);
};

/* These do nothing if `progress` is NULL. */
void gs_progress_notice(GsProgress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);
void gs_progress_step(GsProgress *progress, const char *label, uint64_t total);
void gs_progress_advance(GsProgress *progress, uint64_t bytes);
