/*
 * Decides whether a copy may move from the state that it holds to another. It may not once the two
 * have parted, as they do when an origin is restored from a backup.
 */
#pragma once

#include "repo/core/lineage.h"
#include "repo/core/repository.h"

/* What an origin or a copy has published. */
typedef struct {
	const GsManifest *manifest;
	/* The published lineage, if there is one, with the manifest added. */
	GsLineage *lineage;
} GsPublished;

void gs_published_clear(GsPublished *published);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsPublished, gs_published_clear)

/* Borrows the manifest. The lineage starts with what the manifest itself tells. */
GsPublished gs_published_new(const GsManifest *manifest);
/* Adds the repository's published lineage. */
GS_MUST_CHECK bool gs_published_read_own(GsPublished *published, const GsRepository *repository,
					 GError **error);

/* Tells whether the two are states of one repository, whether they have parted or not. */
bool gs_succession_is_related(const GsPublished *held, const GsPublished *offered);
/* Returns what shows that `offered` does not continue `held`, or NULL if it does. */
char *gs_succession_break(const GsPublished *held, const GsPublished *offered);
