/* Makes the files at the top of public/: setup.sh, the web page and the public keys. */
#pragma once

#include "repo/core/repository.h"

/* Returns the facts about the repository that setup.sh and its own packages are made from. */
GHashTable *gs_top_files_facts(const GsRepository *repository);

/* Stages the top files that are missing or differ from `manifest`, and updates `manifest`. */
GS_MUST_CHECK bool gs_top_files_stage(GsRepository *repository, GsTransaction *transaction,
				      GsManifest *manifest, GError **error);
/* Tells whether every top file, and the manifest, is in public/. */
bool gs_top_files_exist(const GsRepository *repository);
/* Adds the manifest, which must be complete but for this, to the lineage, and stages that. */
GS_MUST_CHECK bool gs_top_files_stage_lineage(GsRepository *repository, GsTransaction *transaction,
					      GsManifest *manifest, GError **error);
