/* This module warns where the drivers (versions) of one architecture fall short of a lab's file. */
#pragma once

#include "repo/sync/sync.h"

/* Gives a notice for each stack that none of them runs. */
GS_MUST_CHECK bool gs_note_stacks_without_driver(const GsSync *sync, GsArchitecture architecture,
						 const GPtrArray *drivers, GError **error);
/* With `nvswitch: yes`, gives a notice for each that is not in the lock and has no fabric manager.
 */
void gs_note_drivers_without_fabric_manager(const GsSync *sync, const GsSnapshot *snapshot,
					    GsArchitecture architecture, const GPtrArray *drivers);
