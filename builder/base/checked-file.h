/*
 * A checked file starts with the SHA-256 of its data, so that damage is caught when it is read. A
 * JSON object gets it as the first key, "sha256", and stays JSON. Other data gets the line
 * "sha256 HEX".
 */
#pragma once

#include "builder/base/error.h"

/* Every message about damage ends with this. */
#define GS_REPAIR_ADVICE "run `gpu-stack verify --repair`"

/* Returns what a checked file with this data holds. */
GBytes *gs_checked_wrap(const void *data, size_t len);
/* Creates or replaces a checked file atomically. */
GS_MUST_CHECK bool gs_checked_write(const char *path, const void *data, size_t len, GError **error);

/*
 * Returns the data, followed by a NUL. `len` may be NULL. Format 1 wrote no checksums, so a file
 * without one is returned as it is, and the caller's parser must judge it.
 */
GS_MUST_CHECK char *gs_checked_read(const char *path, size_t *len, GError **error);
/* Tells whether the file has a checksum that fits its data. */
bool gs_checked_is_intact(const char *path);
/* Tells whether two files state the same checksum. Either may be damaged further on. */
bool gs_checked_are_alike(const char *path, const char *other);
/* Gives a file of format 1 its checksum. */
GS_MUST_CHECK bool gs_checked_upgrade(const char *path, GError **error);

/* These set a GS_ERROR_DAMAGED, and return false. */
bool gs_checked_fail_damaged(GError **error, const char *path);
bool gs_checked_fail_missing(GError **error, const char *path);
#define gs_checked_fail_damaged(...) gs_failed((gs_checked_fail_damaged)(__VA_ARGS__))
