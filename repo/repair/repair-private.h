/*
 * The parts of a check or a repair. Each `scrub` function notes what is wrong or, with `mends`,
 * mends it. Damage that cannot be mended is no failure: the check after the repair reports it.
 */
#pragma once

#include "builder/store/scrub.h"
#include "repo/repair/repair.h"

typedef struct {
	GsRepository *repository;
	GsScrub scrub;
	GsDamage *damage;
	/* The ids of the downloads of every snapshot, which gs_scrub_snapshots() collects. */
	GPtrArray *downloads;
	/* If a snapshot's record is lost, there may be more. */
	bool lacks_snapshot;
	/* The builds (GsBuild) that are in the pool. */
	GPtrArray *builds;
} GsRepair;

/* In records.c. Mending only stages, but for the licences. */
GS_MUST_CHECK bool gs_scrub_snapshots(GsRepair *self, GError **error);
GS_MUST_CHECK bool gs_scrub_records(GsRepair *self, GError **error);
GS_MUST_CHECK bool gs_scrub_licences(GsRepair *self, GError **error);
void gs_check_secret_keys(GsRepair *self);

/* In downloads.c. */
GS_MUST_CHECK bool gs_scrub_store(GsRepair *self, GError **error);
void gs_check_downloads(GsRepair *self);
/* Tells whether the package has a delta, and the store all that the delta needs. */
bool gs_can_write_again(const GsRepair *self, const GsBuiltFile *file);
/* Plans both channels with today's recipes, and returns the set of their packages' contents. */
GHashTable *gs_contents_in_use(const GsRepair *self);

/* In refill.c. Reads the downloads at `paths`, and then the pool, for what the store has lost. */
GS_MUST_CHECK bool gs_refill_store(GsRepair *self, char *const *paths, GError **error);

/* In derived.c. `damaged` holds the GsPublicFile that are of no use. Mending only stages. */
GS_MUST_CHECK bool gs_scrub_fragments(GsRepair *self, GPtrArray *damaged, GError **error);
GS_MUST_CHECK bool gs_scrub_deltas(GsRepair *self, GPtrArray *damaged, GError **error);

/* In public.c. These stage each file of `damaged` that they can, and take it out of that array. */
GS_MUST_CHECK bool gs_mend_from_copies(GsRepair *self, GPtrArray *damaged, const GPtrArray *folders,
				       GError **error);
GS_MUST_CHECK bool gs_mend_from_deltas(GsRepair *self, GPtrArray *damaged, GError **error);
GS_MUST_CHECK bool gs_mend_from_fragments(GsRepair *self, GPtrArray *damaged, GError **error);
/* Takes public/manifest from one of the `folders`, of which the first is its own, or signs it. */
GS_MUST_CHECK bool gs_mend_manifest(GsRepair *self, const GPtrArray *folders, GError **error);
