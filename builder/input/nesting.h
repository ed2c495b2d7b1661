/*
 * Nesting patterns say, by name, which files inside a download are containers to open. The caller
 * supplies them, so that the readers know container formats and no vendor's names.
 */
#pragma once

#include "builder/base/error.h"

typedef enum {
	/* Matches the path of an archive to open inside a tar, a zip or a makeself runfile. */
	GS_PATTERN_ARCHIVE,
	/* Matches the path of a deb or rpm to open inside a deb or rpm, a local repository. */
	GS_PATTERN_PACKAGE,
	/* Matches the label of a local repository whose packages each stay a separate container. */
	GS_PATTERN_SEPARATE_PACKAGES,
	GS_PATTERN_KIND_COUNT
} GsPatternKind;

typedef struct GsNestingPatterns GsNestingPatterns;

/* Returns an empty set, which matches nothing. */
GsNestingPatterns *gs_nesting_patterns_new(void);
void gs_nesting_patterns_free(GsNestingPatterns *patterns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsNestingPatterns, gs_nesting_patterns_free)

/* Adds a Perl-compatible regular expression. Fails if it does not compile. */
GS_MUST_CHECK bool gs_nesting_patterns_add(GsNestingPatterns *patterns, GsPatternKind kind,
					   const char *pattern, GError **error);
/* Returns whether any pattern of this kind is found in `text`, which need not be UTF-8. */
bool gs_nesting_patterns_match(const GsNestingPatterns *patterns, GsPatternKind kind,
			       const char *text);
