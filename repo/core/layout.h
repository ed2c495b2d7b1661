/* This module tells a repository's folder from any other, before anything in it is touched. */
#pragma once

#include "builder/base/error.h"

/* Tells whether something was committed in the folder, even if its files are damaged. */
bool gs_layout_is_repository(const char *folder);
/* Says that the folder is no repository, and returns false. */
bool gs_layout_fail_missing(const char *folder, GError **error);
/*
 * Checks that a repository can be made in a folder that is none yet. Under the names that a
 * repository uses, it may hold only what an unfinished first run leaves.
 */
GS_MUST_CHECK bool gs_layout_check_unused(const char *folder, GError **error);
/* Returns those of a repository's names that exist in the folder. */
GPtrArray *gs_layout_names(const char *folder);
