#include "builder/scan/nested-downloads.h"

#include "builder/base/text.h"
#include "builder/base/tsv.h"

static const char *const kind_names[GS_PATTERN_KIND_COUNT] = {
	[GS_PATTERN_ARCHIVE] = "archive",
	[GS_PATTERN_PACKAGE] = "package",
	[GS_PATTERN_SEPARATE_PACKAGES] = "separate-packages",
};

GS_MUST_CHECK static bool add_pattern(GsNestingPatterns *patterns, const char *kind_name,
				      const char *pattern, GError **error)
{
	if (!*pattern)
		return gs_fail(error, GS_ERROR_SPEC, "expected a kind, a tab and a pattern");
	for (GsPatternKind kind = 0; kind < GS_PATTERN_KIND_COUNT; kind++)
		if (g_str_equal(kind_name, kind_names[kind]))
			return gs_nesting_patterns_add(patterns, kind, pattern, error);

	g_autofree char *printable = gs_text_printable(kind_name);

	return gs_fail(error, GS_ERROR_SPEC,
		       "the kind '%s' is unknown; use archive, package or separate-packages",
		       printable);
}

GsNestingPatterns *gs_nested_downloads_load(const GsSpecs *specs, GError **error)
{
	g_autoptr(GsNestingPatterns) patterns = gs_nesting_patterns_new();
	g_autoptr(GsTsv) tsv = gs_tsv_load(specs, "nested-downloads.tsv", error);

	if (!tsv || !gs_tsv_require_column(tsv, "kind", error) ||
	    !gs_tsv_require_column(tsv, "pattern", error))
		return NULL;
	for (size_t row = 0; row < gs_tsv_rows(tsv); row++) {
		if (!add_pattern(patterns, gs_tsv_cell(tsv, row, "kind"),
				 gs_tsv_cell(tsv, row, "pattern"), error)) {
			gs_tsv_fail_in_row(tsv, row, error);
			return NULL;
		}
	}
	return g_steal_pointer(&patterns);
}
