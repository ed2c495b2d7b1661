/*
 * This module defines the one error domain, and helpers that let a function fail in one statement.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

G_BEGIN_DECLS

#define GS_ERROR (gs_error_quark())

typedef enum {
	GS_ERROR_FAILED,
	GS_ERROR_IO,
	/* A write failed because the disk or a quota is full. */
	GS_ERROR_NO_SPACE,
	/* A download of a known kind is damaged or past a limit, or other input is invalid. */
	GS_ERROR_BAD_INPUT,
	/*
	 * The file is not a download. It is skipped in a folder, and an error on the command line.
	 */
	GS_ERROR_UNRECOGNISED,
	/* The download is for another system or architecture. In a folder it is skipped too. */
	GS_ERROR_FOREIGN,
	/* A recipe says to leave the download out. It is skipped on the command line too. */
	GS_ERROR_UNWANTED,
	/* A server has nothing at the address. */
	GS_ERROR_NOT_FOUND,
	/* A file of the repository is missing, or is not what was written. */
	GS_ERROR_DAMAGED,
	/* A recipe, template or table has a mistake. */
	GS_ERROR_SPEC,
	/* The command line is wrong, and the program exits with status 2. */
	GS_ERROR_USAGE,
} GsErrorCode;

GQuark gs_error_quark(void);

/* Tells whether it is GS_ERROR_IO or GS_ERROR_NO_SPACE. `error` may be NULL. */
bool gs_error_is_io(const GError *error);
/* Tells whether it is GS_ERROR_NO_SPACE, or GLib's own error for that. */
bool gs_error_is_no_space(const GError *error);

/* Marks each function that can fail, so that ignoring its result does not compile. */
#define GS_MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

/* Ignores a failure on purpose, as a destructor must. GCC would still warn of a cast to void. */
static inline void gs_ignore_failure(bool succeeded G_GNUC_UNUSED)
{
}

/* Sets *error and returns false. */
bool gs_fail(GError **error, GsErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Sets *error to "<text>: <strerror(errno)>" and returns false. */
bool gs_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts "<text>: " before the message that *error already has, and returns false. */
bool gs_fail_in(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Static analysis does not look into variadic functions, so this shows that they return false. */
static inline bool gs_failed(bool result G_GNUC_UNUSED)
{
	return false;
}
#define gs_fail(...) gs_failed((gs_fail)(__VA_ARGS__))
#define gs_fail_errno(...) gs_failed((gs_fail_errno)(__VA_ARGS__))
#define gs_fail_in(...) gs_failed((gs_fail_in)(__VA_ARGS__))

G_END_DECLS
