/* Changes a channel without new downloads, and names snapshots. Each function commits. */
#pragma once

#include "repo/publish/publish-result.h"

/*
 * These withdraw groups from a channel and bring them back. Each of `names`, which ends with NULL,
 * is a group or one of its packages, with an optional "=VERSION". A download that has no package
 * yet is removed by its file's name, and with `takes_published` so is any other.
 */
GS_MUST_CHECK GsPublishResult *gs_history_remove(GsRepository *repository, GsChannel channel,
						 char **names, bool takes_published,
						 GError **error);
GS_MUST_CHECK GsPublishResult *gs_history_restore(GsRepository *repository, GsChannel channel,
						  char **names, GError **error);

/* Publishes the packages of the snapshot `target` as a new one. NULL means one step back. */
GS_MUST_CHECK GsPublishResult *gs_history_rollback(GsRepository *repository, GsChannel channel,
						   const char *target, GError **error);
/* Merges testing into stable. If that equals testing, stable gets the very same files. */
GS_MUST_CHECK GsPublishResult *gs_history_promote(GsRepository *repository, GError **error);

/* Gives the name to a snapshot, or deletes the name if `snapshot` is 0. A name never moves. */
GS_MUST_CHECK bool gs_history_name(GsRepository *repository, const char *name, unsigned snapshot,
				   GError **error);
