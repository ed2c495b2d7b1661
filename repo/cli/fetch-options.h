/* The option that the commands share which fetch files. */
#pragma once

#include "builder/base/error.h"

#define GS_DEFAULT_PATIENCE 600

#define GS_RETRY_OPTION(target)                                                                    \
	{                                                                                          \
		"retry-for", 0, 0, G_OPTION_ARG_INT, (target),                                     \
			"How long to retry a transfer that gets no further "                       \
			"(default: " G_STRINGIFY(GS_DEFAULT_PATIENCE) ")",                         \
			"SECONDS"                                                                  \
	}

GS_MUST_CHECK static inline bool gs_cli_check_patience(int patience, GError **error)
{
	return patience >= 0 || gs_fail(error, GS_ERROR_USAGE, "--retry-for cannot be negative");
}
