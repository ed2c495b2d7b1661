/* The two package managers' own resolvers behind one question. */
#pragma once

#include "builder/base/error.h"

G_BEGIN_DECLS

typedef struct {
	/* A Packages file, or primary.xml. */
	const char *index;
	/* What the distribution supplies, in any version. Ends with NULL. */
	const char *const *supplied;
	const char *glibc;
	/* Package names, each to be installed alone. Ends with NULL. */
	const char *const *targets;
} GsQuestion;

/* Sets problems[i] to why targets[i] cannot be installed, if so. One thread at a time. */
typedef bool GsResolver(const GsQuestion *question, char **problems, GError **error);

GsResolver gs_resolver_apt;
GsResolver gs_resolver_libsolv;

/* Strings, sorted: what the packages of an index need and none of them provides. */
GS_MUST_CHECK GPtrArray *gs_resolver_outside_needs(const char *index, bool is_apt, GError **error);

G_END_DECLS
