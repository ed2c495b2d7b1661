/* This module reports an unknown name, with the known one that was probably meant. */
#pragma once

#include "builder/base/error.h"

/* Start with `(GsSpelling){ .typed = name }`, then offer it each known name. */
typedef struct {
	const char *typed;
	/* Borrowed; NULL while no name is close enough. */
	const char *nearest;
	size_t distance;
} GsSpelling;

void gs_spelling_consider(GsSpelling *spelling, const char *known);
/* Considers each key of the table, which may be NULL. */
void gs_spelling_consider_keys(GsSpelling *spelling, GHashTable *table);

/* Fails with "there is no KIND 'TYPED'; did you mean 'NEAREST'?", and returns false. */
bool gs_spelling_fail(const GsSpelling *spelling, const char *kind, GError **error);
