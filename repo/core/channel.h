/* The two moving views of a repository. */
#pragma once

#include <stdbool.h>

typedef enum {
	GS_STABLE,
	GS_TESTING,
	GS_CHANNEL_COUNT
} GsChannel;

extern const char *const gs_channel_names[GS_CHANNEL_COUNT];
/* Below public/: empty, or ending in a slash. */
extern const char *const gs_channel_folders[GS_CHANNEL_COUNT];

bool gs_channel_parse(const char *name, GsChannel *channel);
