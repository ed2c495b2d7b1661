/* The option that `redate` and `rejoin` share. */
#pragma once

#include <glib.h>

#define GS_DELETE_NAMES_OPTION(target)                                                             \
	{                                                                                          \
		"delete-names", 0, 0, G_OPTION_ARG_NONE, (target),                                 \
			"Go on even if a snapshot that must be deleted has a name", NULL           \
	}
