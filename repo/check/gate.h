/* The gate is the checks that a snapshot passes before it is signed. See docs/gate.md. */
#pragma once

#include "repo/core/repository.h"

/*
 * Checks all of a published snapshot, on an origin or a replica, and appends a string that starts
 * with "`label`: " to `problems` for each fault. The caller compares the files with the manifest.
 */
void gs_gate_verify(GsRepository *repository, unsigned snapshot, const char *label,
		    GPtrArray *problems);
