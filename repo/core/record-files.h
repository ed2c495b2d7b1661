/*
 * Each record is a checked file in records/, with a copy in recovery/records/ that the same
 * transaction writes. A `name` is a path below either folder.
 */
#pragma once

#include "builder/base/json.h"
#include "repo/core/transaction.h"

#define GS_RECORDS_FOLDER "records"
#define GS_RECOVERY_FOLDER "recovery"
#define GS_RECORD_COPIES_FOLDER GS_RECOVERY_FOLDER "/" GS_RECORDS_FOLDER

GS_MUST_CHECK bool gs_record_write(GsTransaction *transaction, const char *name, const void *data,
				   size_t len, GError **error);
/* Takes ownership of `root`, which is NULL if packing it met a string that is not UTF-8. */
GS_MUST_CHECK bool gs_record_write_json(GsTransaction *transaction, const char *name, json_t *root,
					GError **error);
void gs_record_remove(GsTransaction *transaction, const char *name);

/* Returns the absolute path at which to read a record. */
char *gs_record_path(const char *folder, const char *name);
GS_MUST_CHECK json_t *gs_record_read_json(const char *path, GError **error);
/* Appends to `strings`. Fails if `array` is not an array of strings. */
GS_MUST_CHECK bool gs_record_unpack_strings(json_t *array, GPtrArray *strings);
