#include "repo/core/dates.h"

#include "builder/base/array.h"
#include "repo/core/public-reader.h"
#include "repo/core/repository-private.h"

#include <time.h>

enum {
	/* apt refuses an index that is more than this far ahead of its clock. */
	APT_TOLERANCE = 10,
	CLOCK_TOLERANCE = 10 * 60,
	DAY = 24 * 60 * 60,
	DAYS_OF_LONG_GAP = 180,
};

static char *date_text(int64_t time)
{
	g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(time);

	return moment ? g_date_time_format(moment, "%F %R UTC") : g_strdup("beyond the year 9999");
}

bool gs_date_is_future(int64_t date)
{
	return date > time(NULL) + CLOCK_TOLERANCE;
}

bool gs_date_fail_future(const char *what, int64_t date, const char *advice, GError **error)
{
	g_autofree char *then = date_text(date);
	g_autofree char *now = date_text(time(NULL));

	return gs_fail(error, GS_ERROR_FAILED,
		       "%s is dated %s, but the clock says %s, and clients refuse a date in the "
		       "future; %s",
		       what, then, now, advice);
}

bool gs_date_check(const char *what, int64_t date, GError **error)
{
	return !gs_date_is_future(date) ||
	       gs_date_fail_future(
		       what, date,
		       "set the clock or, if it is right, run `gpu-stack redate` on the origin",
		       error);
}

const GsPublicFile *gs_dates_release_file(const GsManifest *manifest, unsigned snapshot)
{
	g_autofree char *path = g_strdup_printf("snapshots/%u/deb/dists/stable/Release", snapshot);

	return gs_manifest_file(manifest, path);
}

int64_t gs_dates_of_release(GBytes *release)
{
	size_t len;
	const char *data = g_bytes_get_data(release, &len);
	g_autofree char *text = g_strndup(len ? data : "", len);
	const char *line = strstr(text, "\nDate: ");
	struct tm fields = { 0 };

	return line && strptime(line, " Date: %a, %d %b %Y %T UTC", &fields) ? timegm(&fields) : 0;
}

GS_MUST_CHECK static bool check_records(const GsRecords *records, GError **error)
{
	if (!gs_date_check("the last publish", records->last_time, error))
		return false;
	gs_array_foreach (const GsKey, key, records->keys) {
		g_autofree char *what = g_strconcat("the key ", key->fingerprint, NULL);

		if (!gs_date_check(what, key->created, error))
			return false;
	}
	return true;
}

bool gs_dates_check(const GsRepository *repository, GError **error)
{
	if (repository->options.time > time(NULL) + APT_TOLERANCE)
		return gs_date_fail_future("SOURCE_DATE_EPOCH", repository->options.time,
					   "lower it or unset it", error);
	return check_records(repository->records, error);
}

bool gs_dates_check_clock(const GsRepository *repository, GError **error)
{
	if (!gs_dates_check(repository, error))
		return false;

	/* A file server dates files by its own clock. */
	int64_t stamped = gs_lock_touch(repository->lock);
	const char *epoch = g_getenv("SOURCE_DATE_EPOCH");

	if (!stamped || time(NULL) < stamped + DAY || (epoch && *epoch))
		return true;

	g_autofree char *now = date_text(time(NULL));
	g_autofree char *other = date_text(stamped);

	return gs_fail(error, GS_ERROR_FAILED,
		       "the clock says %s, but the file system of %s says %s; set the wrong one, "
		       "or give the right date in SOURCE_DATE_EPOCH",
		       now, repository->folder, other);
}

void gs_dates_note_gap(const GsRepository *repository)
{
	int64_t last = repository->records->last_time;
	int days = (repository->options.time - last) / DAY;
	g_autofree char *now = date_text(repository->options.time);

	if (last && days >= DAYS_OF_LONG_GAP)
		gs_progress_notice(repository->options.progress,
				   "signing with the date %s, %d days after the last publish; if "
				   "the clock is wrong, set it and run `gpu-stack redate`",
				   now, days);
}

bool gs_dates_check_published(const GsRepository *repository, GError **error)
{
	unsigned number = gs_manifest_last_snapshot(repository->manifest);
	const GsPublicFile *file = gs_dates_release_file(repository->manifest, number);
	/* Damage is for other checks to report. */
	g_autoptr(GBytes) release = file ? gs_public_read(repository, file, NULL) : NULL;
	g_autofree char *what = g_strdup_printf("snapshot %u", number);

	return (!release || gs_date_check(what, gs_dates_of_release(release), error)) &&
	       check_records(repository->records, error);
}
