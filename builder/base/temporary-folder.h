/* This module makes a private temporary folder, which is removed however the program ends. */
#pragma once

#include "builder/base/error.h"

typedef struct GsTemporaryFolder GsTemporaryFolder;

/* Makes it in TMPDIR. */
GS_MUST_CHECK GsTemporaryFolder *gs_temporary_folder_new(GError **error);
/* Makes it in `parent`. Just before the removal, sh runs `last_command` with the path as $1. */
GS_MUST_CHECK GsTemporaryFolder *
gs_temporary_folder_new_full(const char *parent, const char *last_command, GError **error);
const char *gs_temporary_folder_path(const GsTemporaryFolder *folder);
/* Waits until the folder is gone. */
void gs_temporary_folder_free(GsTemporaryFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsTemporaryFolder, gs_temporary_folder_free)
