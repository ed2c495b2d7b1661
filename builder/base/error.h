/* The one error domain, and helpers that let a function fail in one statement. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

G_BEGIN_DECLS

#define GS_ERROR (gs_error_quark())

typedef enum {
	GS_ERROR_FAILED,
	GS_ERROR_IO,
	/* A download of a known kind that is damaged, foreign or past a limit. */
	GS_ERROR_BAD_INPUT,
	/* Not a download at all: skipped inside a folder, an error on the command line. */
	GS_ERROR_UNRECOGNISED,
	/* For another system or architecture: likewise. */
	GS_ERROR_FOREIGN,
	/* A mistake in a recipe, template or table. */
	GS_ERROR_SPEC,
	/* Exit status 2. */
	GS_ERROR_USAGE,
} GsErrorCode;

GQuark gs_error_quark(void);

/* Marks each function that can fail, so that ignoring its result does not compile. */
#define GS_MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

/* Ignores a failure on purpose, as a destructor must. GCC would still warn of a cast to void. */
static inline void gs_ignore_failure(bool succeeded G_GNUC_UNUSED)
{
}

/* Each sets or extends *error and returns false. */
bool gs_fail(GError **error, GsErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* "<text>: <strerror(errno)>" */
bool gs_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "<text>: <the message so far>" */
bool gs_fail_in(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Static analysis does not look into variadic functions, so this shows it their result. */
static inline bool gs_failed(bool result G_GNUC_UNUSED)
{
	return false;
}
#define gs_fail(...) gs_failed((gs_fail)(__VA_ARGS__))
#define gs_fail_errno(...) gs_failed((gs_fail_errno)(__VA_ARGS__))
#define gs_fail_in(...) gs_failed((gs_fail_in)(__VA_ARGS__))

G_END_DECLS
