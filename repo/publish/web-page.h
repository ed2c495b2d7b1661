/* Renders the repository's index.html from the templates in specs/web. */
#pragma once

#include "repo/core/repository.h"

/* Returns the page for the channels and named snapshots of `manifest`. The caller frees it. */
GS_MUST_CHECK char *gs_page_render(GsRepository *repository, const GsManifest *manifest,
				   GError **error);
