#include "builder/scan/absent-archives.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/scan/checksum-files.h"

static bool is_present(const GsScanner *scanner, const GPtrArray *downloads, const char *id)
{
	gs_array_foreach (const GsDownload, download, downloads)
		if (g_str_equal(download->id, id))
			return true;
	return gs_store_has_listing(scanner->store, id);
}

static void note_release(const GsScanner *scanner, const GPtrArray *expected,
			 const GsExpectedChecksum *part, const GPtrArray *downloads)
{
	g_autoptr(GPtrArray) absent = gs_array_new(g_free);

	gs_array_foreach (const GsExpectedChecksum, other, expected)
		if (g_strcmp0(other->release, part->release) == 0 &&
		    gs_glob_match("*-linux-{x86_64,all}-*", other->name, NULL) &&
		    !gs_recipes_reason_to_skip(scanner->recipes, other->name) &&
		    !is_present(scanner, downloads, other->digest))
			gs_strings_add(absent, other->name);

	g_autofree char *list = gs_strings_join(absent, ", ");

	if (absent->len > 0)
		gs_progress_notice(scanner->options.progress,
				   "%s also lists these, which were not given: %s", part->source,
				   list);
}

void gs_note_absent_archives(const GsScanner *scanner, GsChecksums *checksums,
			     const GPtrArray *downloads)
{
	g_autoptr(GPtrArray) noted = gs_array_new(g_free);

	gs_array_foreach (const GsDownload, download, downloads) {
		const GPtrArray *expected =
			download->listing ? gs_checksums_beside(checksums, download->path) : NULL;

		gs_array_foreach (const GsExpectedChecksum, part, expected) {
			if (!part->release || !g_str_equal(part->digest, download->id) ||
			    gs_strings_contain(noted, part->release))
				continue;
			gs_strings_add(noted, part->release);
			note_release(scanner, expected, part, downloads);
		}
	}
}
