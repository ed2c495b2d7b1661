/* The channels, stable and testing. Each is an address that offers one snapshot at a time. */
#pragma once

#include "builder/base/error.h"

typedef enum {
	GS_STABLE,
	GS_TESTING,
	GS_CHANNEL_COUNT
} GsChannel;

extern const char *const gs_channel_names[GS_CHANNEL_COUNT];
/* Each channel's folder below public/. It is empty or ends in a slash. */
extern const char *const gs_channel_folders[GS_CHANNEL_COUNT];

/* Returns false, and leaves *channel alone, if no channel has this name. */
GS_MUST_CHECK bool gs_channel_parse(const char *name, GsChannel *channel);
