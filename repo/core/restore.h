/* Notices that an origin's folder, or a part of it, has come back from a backup. */
#pragma once

#include "repo/core/repository.h"

#define GS_OLD_RECORDS_ADVICE "restore both from the same backup"

/* Fails if public/ and the records are of different states. A whole restore gets a notice. */
GS_MUST_CHECK bool gs_restore_check(const GsRepository *repository, GError **error);
