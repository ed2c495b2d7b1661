#include "builder/base/progress.h"

void gs_progress_notice(GsProgress *progress, const char *format, ...)
{
	va_list args;

	if (!progress)
		return;
	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	progress->notice(progress, message);
}

void gs_progress_step(GsProgress *progress, const char *label, uint64_t total)
{
	if (progress)
		progress->step(progress, label, total);
}

void gs_progress_advance(GsProgress *progress, uint64_t bytes)
{
	if (progress)
		progress->advance(progress, bytes);
}
