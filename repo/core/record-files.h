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

#define GS_RECORD_SETTINGS "repository.json"
/* The manifest without its signature, kept where a web server's user cannot change it. */
#define GS_RECORD_MANIFEST "manifest"

/* Says which of the two files is read. */
typedef enum {
	/* Reads records/, and fails if an intact copy differs. */
	GS_RECORDS_STRICT,
	/* These two read the other file if the first is not intact. */
	GS_RECORDS_FIRST,
	GS_RECORD_COPIES_FIRST,
} GsRecordSource;

/* Returns the absolute path to read. It need not exist. */
GS_MUST_CHECK char *gs_record_find(const char *folder, const char *name, GsRecordSource source,
				   GError **error);
/* Tells whether the record or its copy exists. */
bool gs_record_exists(const char *folder, const char *name);

GS_MUST_CHECK bool gs_record_write(GsTransaction *transaction, const char *name, const void *data,
				   size_t len, GError **error);
/* Takes ownership of `root`, which is NULL if packing it met a string that is not UTF-8. */
GS_MUST_CHECK bool gs_record_write_json(GsTransaction *transaction, const char *name, json_t *root,
					GError **error);
void gs_record_remove(GsTransaction *transaction, const char *name);

GS_MUST_CHECK json_t *gs_record_read_json(const char *path, GError **error);
/* Appends to `strings`. Fails if `array` is not an array of strings. */
GS_MUST_CHECK bool gs_record_unpack_strings(json_t *array, GPtrArray *strings);
