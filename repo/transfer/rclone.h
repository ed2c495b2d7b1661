/* Runs rclone, through which `push` and `rejoin` reach an object store. */
#pragma once

#include "repo/transfer/upstream.h"

/* rclone's messages go straight to the user. `command` starts with "rclone" and ends with NULL. */
GS_MUST_CHECK bool gs_rclone_run(const char **command, GError **error);
/*
 * Returns the set of the paths at the remote's top and below the folders that a repository uses.
 * It is empty if the remote's folder does not exist.
 */
GS_MUST_CHECK GHashTable *gs_rclone_list(const char *remote, GError **error);
/* Returns an upstream that can read, but not receive. `remote` must outlive it. */
GsUpstream *gs_upstream_new_rclone(const char *remote);
