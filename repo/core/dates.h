/*
 * Clients refuse an index, an rpm or a key that is dated in the future, and a repository's date
 * never goes back by itself. So this module keeps such dates out, and finds those that got in.
 */
#pragma once

#include "repo/core/repository.h"

/* Allows for clocks that are a few minutes apart. */
bool gs_date_is_future(int64_t date);
/* Says that `what` has a date in the future, gives the advice, and returns false. */
bool gs_date_fail_future(const char *what, int64_t date, const char *advice, GError **error);
/* Fails in that way for a date in the future, and points to `gpu-stack redate`. */
GS_MUST_CHECK bool gs_date_check(const char *what, int64_t date, GError **error);

/* Returns the Release file of a snapshot, or NULL if the manifest lacks it. */
const GsPublicFile *gs_dates_release_file(const GsManifest *manifest, unsigned snapshot);
/* Returns the date in the text of a Release file, or 0 if it has none. */
int64_t gs_dates_of_release(GBytes *release);

/* Checks SOURCE_DATE_EPOCH, the last publish and the keys against the clock. */
GS_MUST_CHECK bool gs_dates_check(const GsRepository *repository, GError **error);
/* Does that too, and checks the clock against the file system's. Call it before dating anything. */
GS_MUST_CHECK bool gs_dates_check_clock(const GsRepository *repository, GError **error);
/* Gives notice if the last publish seems long ago, which a wrong clock would also explain. */
void gs_dates_note_gap(const GsRepository *repository);
/* Fails if an origin or a replica has published a date that is still in the future. */
GS_MUST_CHECK bool gs_dates_check_published(const GsRepository *repository, GError **error);
