#include "repo/core/channel.h"

#include <string.h>

const char *const gs_channel_names[GS_CHANNEL_COUNT] = { "stable", "testing" };
const char *const gs_channel_folders[GS_CHANNEL_COUNT] = { "", "testing/" };

bool gs_channel_parse(const char *name, GsChannel *channel)
{
	for (GsChannel each = 0; each < GS_CHANNEL_COUNT; each++) {
		if (strcmp(name, gs_channel_names[each]) == 0) {
			*channel = each;
			return true;
		}
	}
	return false;
}
