/* Reads and describes the downloads on the command line, for `build` and `inspect`. */
#pragma once

#include "builder/scan/scan.h"
#include "repo/cli/cli.h"

#define GS_CUDA_OPTION(target)                                                                     \
	{                                                                                          \
		"cuda", 0, 0, G_OPTION_ARG_STRING, (target),                                       \
			"The CUDA release of add-ons that do not say theirs", "X.Y"                \
	}

/* Returns a GsDownload for each file that the arguments name. Fails if all were skipped. */
GS_MUST_CHECK GPtrArray *gs_cli_scan(const GsCliContext *cli, GsScanner *scanner, GError **error);

/* Returns a text such as "cuDNN archive 5.1.5 for CUDA 8.0". */
char *gs_component_describe(const GsComponent *component);
/* Prints a line that says what the download is, or why it was skipped. */
void gs_print_download(const GsDownload *download);
