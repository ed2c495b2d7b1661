#include "repo/cli/reports.h"

#include "builder/base/text.h"
#include "repo/fleet/fleet.h"

bool gs_cli_read_reports(json_t *hosts, char **paths)
{
	bool all_read = true;

	for (; *paths; paths++) {
		g_autoptr(GError) problem = NULL;

		/* The shell passes on a pattern that matches nothing, and that names no host. */
		if (strchr(*paths, '*') && !g_file_test(*paths, G_FILE_TEST_EXISTS))
			gs_fail(&problem, GS_ERROR_NOT_FOUND, "no report matches %s", *paths);
		else if (gs_fleet_add_report(hosts, *paths, &problem))
			continue;

		g_autofree char *message = gs_text_printable(problem->message);

		fprintf(stderr, "gpu-stack: %s\n", message);
		all_read = false;
	}
	return all_read;
}
