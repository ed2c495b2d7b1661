/*
 * A reader is a built-in step that rewrites a download's list of files, for what rules cannot
 * express. Recipes name them under `readers`, and docs/downloads.md describes each.
 */
#pragma once

#include "builder/recipe/readers/reading.h"

typedef struct {
	const char *name;
	bool (*read)(GsReading *reading, GError **error);
	/* The facts that it may set, ending with NULL. */
	const char *facts[8];
} GsReader;

/* Fails for an unknown name. */
GS_MUST_CHECK const GsReader *gs_reader_find(const char *name, GError **error);
