#include "repo/core/restore.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/file.h"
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

unsigned gs_restore_later_snapshot(const GsRepository *repository)
{
	const GsRecords *records = repository->records;
	g_autofree char *path = g_build_filename(repository->folder, "public/snapshots", NULL);
	g_autoptr(GPtrArray) names = gs_folder_list(path, NULL);
	unsigned last = 0, number;

	gs_array_foreach (const char, name, names)
		if (gs_manifest_parse_number(name, &number))
			last = MAX(last, number);
	return !records->is_replica && last > records->last_snapshot ? last : 0;
}

bool gs_restore_check(const GsRepository *repository, GError **error)
{
	unsigned served = served_serial(repository), recorded = repository->manifest->serial;
	unsigned later = gs_restore_later_snapshot(repository);

	if (served && served != recorded)
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "%s has a public/ of state %u, and records of state %u; %s",
			       repository->folder, served, recorded,
			       served > recorded ? GS_OLD_RECORDS_ADVICE
				       " or, if none was restored, " GS_REPAIR_ADVICE
						 : GS_REPAIR_ADVICE);
	if (later)
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "%s/public/snapshots/%u: " GS_LATER_SNAPSHOT_ADVICE,
			       repository->folder, later);
	if (gs_lock_suggests_restore(repository->lock, recorded))
		gs_progress_notice(
			repository->options.progress,
			"%s was copied or restored; if a replica has seen a later state, "
			"run `gpu-stack rejoin` with it",
			repository->folder);
	return true;
}
