#include "repo/core/restore.h"

#include "builder/base/checked-file.h"
#include "repo/core/repository-private.h"

#define SERIAL_START "\nserial "

/* Returns 0 if public/manifest states none. Its signature is for `verify` to check. */
static unsigned served_serial(const GsRepository *repository)
{
	g_autofree char *path =
		g_build_filename(repository->folder, "public", GS_MANIFEST_NAME, NULL);
	g_autofree char *text = NULL;
	const char *line =
		g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, SERIAL_START) : NULL;

	return line ? strtoul(line + strlen(SERIAL_START), NULL, 10) : 0;
}

/* A backup that is copied over the folder leaves the later snapshots in it. */
static bool has_later_snapshot(const GsRepository *repository)
{
	g_autofree char *name =
		g_strdup_printf("snapshots/%u", repository->records->last_snapshot + 1);
	g_autofree char *path = g_build_filename(repository->folder, "public", name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool gs_restore_check(const GsRepository *repository, GError **error)
{
	unsigned served = served_serial(repository), recorded = repository->manifest->serial;

	if (served && served != recorded)
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "%s has a public/ of state %u, and records of state %u; %s",
			       repository->folder, served, recorded,
			       served > recorded ? GS_OLD_RECORDS_ADVICE
				       " or, if none was restored, " GS_REPAIR_ADVICE
						 : GS_REPAIR_ADVICE);
	if (gs_lock_suggests_restore(repository->lock, recorded) || has_later_snapshot(repository))
		gs_progress_notice(
			repository->options.progress,
			"%s was copied or restored; if a replica has seen a later state, "
			"run `gpu-stack rejoin` with it",
			repository->folder);
	return true;
}
