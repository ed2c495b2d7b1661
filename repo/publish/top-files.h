/* The files at the top of public/: setup.sh, the page and the public keys. */
#pragma once

#include "repo/core/repository.h"

/* What templates and recipes may say about the repository: fingerprint, key, url and so on. */
GHashTable *gs_top_files_facts(const GsRepository *repository);

/* Stages those that differ from what `manifest` lists, or are missing, and lists them. */
GS_MUST_CHECK bool gs_top_files_stage(GsRepository *repository, GsTransaction *transaction,
				      GsManifest *manifest, GError **error);
/* Whether nobody has deleted any of them, or the manifest. */
bool gs_top_files_exist(const GsRepository *repository);
