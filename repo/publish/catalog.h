/* The catalog tells gpu-doctor what a snapshot offers, and how large its packages are. */
#pragma once

#include "repo/core/repository.h"

/*
 * Returns the catalog of the builds (GsBuild), sorted and without repeats. Their packages must be
 * written already, except in a dry run.
 */
GS_MUST_CHECK GBytes *gs_catalog_text(GsRepository *repository, const GPtrArray *builds,
				      GError **error);
