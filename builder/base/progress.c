#include "builder/base/progress.h"

void gs_report_notice(GsReporter *reporter, const char *format, ...)
{
	va_list args;

	if (!reporter)
		return;
	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	reporter->notice(reporter, message);
}

void gs_report_step(GsReporter *reporter, const char *label, uint64_t total)
{
	if (reporter)
		reporter->step(reporter, label, total);
}

void gs_report_advance(GsReporter *reporter, uint64_t bytes)
{
	if (reporter)
		reporter->advance(reporter, bytes);
}
