/* Applies `waits-for` and `built-from`, by which one group needs another. */
#pragma once

#include "builder/plan/selection.h"

/*
 * Leaves out each chosen group that could not be installed, because the one it needs is missing.
 * Fails if that is the `built-from` of a download that is being added.
 */
GS_MUST_CHECK bool gs_hold_back_waiting(GsSelection *selection, GError **error);
