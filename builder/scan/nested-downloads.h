/* This module loads specs/nested-downloads.tsv, which names the containers inside downloads. */
#pragma once

#include "builder/base/specs.h"
#include "builder/input/nesting.h"

/* Returns the table's patterns, which the caller owns. An error names the file and the line. */
GS_MUST_CHECK GsNestingPatterns *gs_nested_downloads_load(const GsSpecs *specs, GError **error);
