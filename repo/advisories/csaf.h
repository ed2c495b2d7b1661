/* Reads a bulletin in CSAF 2.0, as NVIDIA fills that format in. */
#pragma once

#include "repo/advisories/bulletin.h"
#include "repo/advisories/wording.h"

/* These are ten times the largest real bulletin's, or more. docs/fleet.md states them. */
enum {
	GS_MAX_BULLETIN_SIZE = 8 << 20,
	GS_MAX_BULLETIN_ROWS = 1000
};

/*
 * Returns NULL if `text` is no bulletin; for a CVE record the error is GS_ERROR_UNRECOGNISED. A
 * bulletin that is not wholly understood has the rows that are, and *cause, to be freed, says why.
 */
GS_MUST_CHECK GsBulletin *gs_csaf_read(const char *text, const GsWording *wording, char **cause,
				       GError **error);
