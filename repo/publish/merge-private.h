/* What the two steps of a merge share: choosing each group's winner, and making the snapshot. */
#pragma once

#include "repo/core/repository.h"

/* The three sides of a merge are the channels and their base. */
enum {
	GS_MERGE_BASE = GS_CHANNEL_COUNT,
	GS_MERGE_SIDES
};

/* What the three sides have of one group. */
typedef struct {
	char *group;
	/* Its CUDA series, qualified by the architecture, or NULL. */
	char *series;
	bool is_toolkit;
	/* Each side's build, or NULL. An add-on that waits for its toolkit counts as held. */
	const GsBuild *held[GS_MERGE_SIDES];
	bool waits[GS_MERGE_SIDES];
	/* The channel whose state of the group the merge takes. */
	GsChannel winner;
} GsMergeEntry;

typedef struct {
	GsRepository *repository;
	const GsSnapshot *sides[GS_MERGE_SIDES];
	/* An entry for each group, and the same by "NAME=VERSION". */
	GPtrArray *entries;
	GHashTable *by_group;
	/* A sentence for each conflict. */
	GPtrArray *conflicts;
} GsMerge;

static inline GsChannel other_than(GsChannel channel)
{
	return channel == GS_STABLE ? GS_TESTING : GS_STABLE;
}

static inline bool offers(const GsMergeEntry *entry, GsChannel channel)
{
	return entry->held[channel] && !entry->waits[channel];
}

static inline bool channels_agree(const GsMergeEntry *entry)
{
	return gs_builds_have_same_source(entry->held[GS_STABLE], entry->held[GS_TESTING]);
}

/* Fills in the entries and their winners. A conflict is an error, unless a channel is preferred. */
GS_MUST_CHECK bool gs_merge_choose_winners(GsMerge *merge, GError **error);
