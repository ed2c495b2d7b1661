#include "builder/input/nesting.h"

#include "builder/base/array.h"

struct GsNestingPatterns {
	/* Each kind has an array of GRegex. */
	GPtrArray *regexes[GS_PATTERN_KIND_COUNT];
};

GsNestingPatterns *gs_nesting_patterns_new(void)
{
	GsNestingPatterns *patterns = g_new(GsNestingPatterns, 1);

	for (GsPatternKind kind = 0; kind < GS_PATTERN_KIND_COUNT; kind++)
		patterns->regexes[kind] = gs_array_new(g_regex_unref);
	return patterns;
}

void gs_nesting_patterns_free(GsNestingPatterns *patterns)
{
	if (!patterns)
		return;
	for (GsPatternKind kind = 0; kind < GS_PATTERN_KIND_COUNT; kind++)
		g_ptr_array_unref(patterns->regexes[kind]);
	g_free(patterns);
}

bool gs_nesting_patterns_add(GsNestingPatterns *patterns, GsPatternKind kind, const char *pattern,
			     GError **error)
{
	GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, error);

	if (!regex)
		return false;
	g_ptr_array_add(patterns->regexes[kind], regex);
	return true;
}

bool gs_nesting_patterns_match(const GsNestingPatterns *patterns, GsPatternKind kind,
			       const char *text)
{
	gs_array_foreach (const GRegex, regex, patterns->regexes[kind])
		if (g_regex_match(regex, text, 0, NULL))
			return true;
	return false;
}
