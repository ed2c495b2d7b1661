/* Notices that an origin's folder, or a part of it, has come back from a backup. */
#pragma once

#include "repo/core/repository.h"

#define GS_OLD_RECORDS_ADVICE "restore both from the same backup"
#define GS_LATER_SNAPSHOT_ADVICE                                                                   \
	"it is later than the records, so a backup was copied over this folder; "                  \
	"restore the backup into an empty one"

/*
 * Returns the last snapshot in an origin's public/ if the records never had it, or else 0. Using
 * its number again would give other packages to the clients and names that point at it.
 */
unsigned gs_restore_later_snapshot(const GsRepository *repository);

/* Fails if public/ and the records are of different states. A whole restore gets a notice. */
GS_MUST_CHECK bool gs_restore_check(const GsRepository *repository, GError **error);
