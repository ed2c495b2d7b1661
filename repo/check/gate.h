/*
 * The gate is the checks that a snapshot passes before it is signed. Each architecture is judged on
 * its own, as its clients see it. See docs/troubleshooting.md.
 */
#pragma once

#include "repo/core/repository.h"
#include "repo/index/fragments.h"

/*
 * Checks what changes from `current`, which may be NULL, to `next`, whose `fragments` are given.
 * A fault gives only a notice if a channel offers it already, or if `original` had it, which is
 * the snapshot that `next` returns to or NULL.
 */
GS_MUST_CHECK bool gs_gate_pass(GsRepository *repository, const GsSnapshot *current,
				const GsSnapshot *next, const GsSnapshot *original,
				const GsIndexFragments *fragments, GError **error);

/*
 * Checks all of a published snapshot, on an origin or a replica, and appends a string that starts
 * with "`label`: " to `problems` for damage, and to `faults` for each broken rule. The caller
 * compares the files with the manifest.
 */
void gs_gate_verify(GsRepository *repository, unsigned snapshot, const char *label,
		    GPtrArray *problems, GPtrArray *faults);
