#include "builder/base/error.h"

#include <errno.h>

G_DEFINE_QUARK(gs_error, gs_error)

bool gs_error_is_io(const GError *error)
{
	return g_error_matches(error, GS_ERROR, GS_ERROR_IO) ||
	       g_error_matches(error, GS_ERROR, GS_ERROR_NO_SPACE);
}

bool gs_error_is_no_space(const GError *error)
{
	return g_error_matches(error, GS_ERROR, GS_ERROR_NO_SPACE) ||
	       g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
}

bool(gs_fail)(GError **error, GsErrorCode code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(GS_ERROR, code, format, args));
	va_end(args);
	return false;
}

bool(gs_fail_errno)(GError **error, const char *format, ...)
{
	int cause = errno;
	GsErrorCode code = cause == ENOSPC || cause == EDQUOT ? GS_ERROR_NO_SPACE : GS_ERROR_IO;
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	return gs_fail(error, code, "%s: %s", text, g_strerror(cause));
}

bool(gs_fail_in)(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	g_prefix_error(error, "%s: ", text);
	return false;
}
