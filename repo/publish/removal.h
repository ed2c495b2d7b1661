/* Turns the names that `remove` is given into changes to a snapshot's downloads and withdrawals. */
#pragma once

#include "repo/core/repository.h"

/* These change `next`, which starts as a copy of `current`. `names` ends with NULL. */
GS_MUST_CHECK bool gs_removal_apply(GsRepository *repository, const GsSnapshot *current,
				    GsSnapshot *next, char **names, bool takes_published,
				    GError **error);
GS_MUST_CHECK bool gs_removal_undo(GsRepository *repository, const GsSnapshot *current,
				   GsSnapshot *next, char **names, GError **error);
