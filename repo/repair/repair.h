/* Finds damage anywhere in a repository's folder, and mends it with the very same bytes. */
#pragma once

#include "repo/core/repository.h"

typedef struct {
	/* Strings "PATH: PROBLEM". */
	GPtrArray *problems;
	/* Some of them are damage, and not faults of what was published. */
	bool needs_repair;
	/* What must come from elsewhere: the downloads, and the files that only a backup has. */
	GPtrArray *wanted_downloads;
	GPtrArray *wanted_files;
} GsDamage;

/* Checks all of a repository that was opened with GS_OPEN_VERIFY. Fails if it cannot. */
GS_MUST_CHECK GsDamage *gs_damage_find(GsRepository *repository, GError **error);
void gs_damage_free(GsDamage *damage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsDamage, gs_damage_free)

/*
 * Opens the repository, mends what it can, and returns a string "PATH: PROBLEM" for each. Each of
 * `sources`, which ends with NULL, is a download, a folder of them, a replica or a backup.
 *
 * It also brings format 1 up to date: to that, checksums and recovery/ are merely missing.
 */
GS_MUST_CHECK GPtrArray *gs_repair(const GsRepositoryOptions *options, char *const *sources,
				   GError **error);
