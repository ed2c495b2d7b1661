/* The downloads' licences: each text is shown and accepted once per repository. */
#pragma once

#include "builder/scan/scan.h"
#include "repo/core/repository.h"

/*
 * Asks on a terminal, unless `accepted` says the user has agreed already. `downloads` holds
 * GsDownload. Accepted texts are kept in the repository's licences/ folder.
 */
GS_MUST_CHECK bool gs_licences_settle(GsRepository *repository, const GPtrArray *downloads,
				      bool accepted, GError **error);
