/* This module compares what a lock asks for with what a snapshot offers. */
#pragma once

#include "builder/recipe/component.h"
#include "repo/core/repository.h"
#include "repo/sync/lock-file.h"

bool gs_entry_is_toolkit(const GsLockEntry *entry);
/* Returns what an entry's downloads are for, in the terms of builder/plan/synced.h. */
const char *gs_entry_scope(const GsLockEntry *entry);
/* Tells whether the build is a release that the entry asks for. */
bool gs_entry_matches(const GsLockEntry *entry, const GsBuild *build);
/* Tells whether the entry needs nothing, or one of the builds is what it asks for. */
bool gs_entry_is_among(const GsLockEntry *entry, const GPtrArray *builds);
/* Tells whether `gpu-stack remove` took what the entry asks for out of the snapshot. */
bool gs_entry_is_removed(const GsLockEntry *entry, const GsRecords *records,
			 const GsSnapshot *snapshot);
/* Tells whether a build of the channel would still be made from the downloads of `next`. */
bool gs_build_stays(const GsBuild *build, const GsSnapshot *next);

/* Tells whether the component is of that product, and suits the architecture. */
bool gs_component_gives(const GsComponent *component, const char *product,
			GsArchitecture architecture);

/* Gives a notice for each build that would make way for a lower release of its line. */
void gs_note_downgrades(const GsLockFile *lock, const GsSnapshot *current, GsProgress *progress);
/*
 * For a line that its architecture lacks, returns a build of the same branch or series that would
 * be withdrawn with nothing in its place. Otherwise it returns NULL.
 */
const GsBuild *gs_entry_leaves_gap(const GsLockEntry *entry, const GsLockFile *lock,
				   const GsSnapshot *current);
