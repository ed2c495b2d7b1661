/* Decides how much of a file a request gets, and with which type and caching (RFC 9110). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The values of a request's headers. Each is NULL when the request lacks that header. */
typedef struct {
	const char *if_none_match;
	const char *if_modified_since;
	const char *if_range;
	const char *range;
} GsHttpConditions;

typedef struct {
	uint64_t size;
	/* The values of the file's ETag and Last-Modified headers. */
	char tag[64];
	char modified[32];
} GsHttpFile;

typedef struct {
	/* The status is 200, 206, 304 or 416. */
	unsigned status;
	uint64_t offset;
	uint64_t length;
} GsHttpChoice;

GsHttpChoice gs_http_choose(const GsHttpFile *file, const GsHttpConditions *conditions);
const char *gs_http_content_type(const char *path);
/* Tells whether the content behind this path can never change. */
bool gs_http_is_immutable(const char *path);
