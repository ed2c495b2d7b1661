/* index.html, from the templates in specs/web/. */
#pragma once

#include "repo/core/repository.h"

/* Describes the channels and named snapshots of `manifest`. The repository's specs are loaded. */
GS_MUST_CHECK char *gs_page_render(GsRepository *repository, const GsManifest *manifest,
				   GError **error);
