/* This module parses the conditions of `when` and {{#if}}, such as "flavour and series >= 9.0". */
#pragma once

#include "builder/base/error.h"

typedef enum {
	GS_IF_LESS = 1 << 0,
	GS_IF_EQUAL = 1 << 1,
	GS_IF_GREATER = 1 << 2,
} GsOrdering;

/* One of the parts that " and " joins. */
typedef struct {
	/* NULL for "yes" and "no", whose result does not depend on a fact. */
	char *fact;
	/* The version that the fact is compared with; NULL for "name" and "!name". */
	char *operand;
	/* The GsOrdering bits for which the clause holds. "!name" has GS_IF_EQUAL alone. */
	unsigned accepted;
} GsClause;

/* Returns the GsClause of each part. An empty condition has none, and so it holds. */
GS_MUST_CHECK GPtrArray *gs_condition_parse(const char *condition, GError **error);

/* Whether the clause holds when its fact has this value. */
bool gs_clause_holds(const GsClause *clause, const char *value);
