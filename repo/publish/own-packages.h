/*
 * The repository's own packages are gpu-doctor, gpu-stack-release and gpu-stack-catalog. They come
 * from no download, and are planned again for every snapshot.
 */
#pragma once

#include "repo/core/repository.h"

bool gs_build_is_own(const GsBuild *build);

/*
 * Appends their GsGroup to `groups`. The catalog describes the groups that are there already,
 * together with `builds` (GsBuild).
 */
GS_MUST_CHECK bool gs_own_packages_plan(GsRepository *repository, GPtrArray *groups,
					const GPtrArray *builds, GError **error);
