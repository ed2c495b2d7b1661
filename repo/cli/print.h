/* Prints the commands' output, and formats sizes and times for it. */
#pragma once

#include "builder/base/json.h"
#include "repo/publish/publish-result.h"

/* Returns a text such as "1.2 GB", in ASCII so that columns line up. */
char *gs_size_text(uint64_t size);
/* Returns a text such as "2016-05-27T09:00:00Z". */
char *gs_time_text(int64_t time);

/* Prints one line on standard output, made safe for a terminal. */
void gs_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints the value and releases it. */
void gs_print_json(json_t *value);
/* Prints what a publish changed, and the snapshot that it made. */
void gs_print_publish_result(const GsPublishResult *result, bool dry_run);
/* Prints how to serve the repository and install its newest stack, if it has one. */
void gs_print_client_steps(const GsRepository *repository, const GsPublishResult *result);
