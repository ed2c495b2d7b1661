/* Has the user accept the downloads' licences. A repository asks once for each text. */
#pragma once

#include "builder/scan/scan.h"
#include "repo/core/repository.h"

/*
 * Asks on a terminal, unless `accepted` says the user has agreed already. `downloads` holds
 * GsDownload. Accepted texts are kept in the repository's licences/ folder.
 */
GS_MUST_CHECK bool gs_licences_accept(GsRepository *repository, const GPtrArray *downloads,
				      bool accepted, GError **error);

#define GS_ACCEPT_LICENSE_OPTION(target)                                                           \
	{                                                                                          \
		"accept-license", 0, 0, G_OPTION_ARG_NONE, (target),                               \
			"Accept the downloads' licences without asking", NULL                      \
	}
