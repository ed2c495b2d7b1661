/* How modules, which never print, tell the user what is going on. */
#pragma once

#include "builder/base/error.h"

typedef struct GsReporter GsReporter;
struct GsReporter {
	void (*notice)(GsReporter *self, const char *message);
	/* A step of `total` bytes begins; a NULL label ends the last one. */
	void (*step)(GsReporter *self, const char *label, uint64_t total);
	/* May be called from any thread. */
	void (*advance)(GsReporter *self, uint64_t bytes);
};

/* Each accepts a NULL reporter. */
void gs_report_notice(GsReporter *reporter, const char *format, ...) G_GNUC_PRINTF(2, 3);
void gs_report_step(GsReporter *reporter, const char *label, uint64_t total);
void gs_report_advance(GsReporter *reporter, uint64_t bytes);
