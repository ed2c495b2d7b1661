#include "builder/scan/checksum-files.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/scan/redistrib.h"

static void checksum_free(GsExpectedChecksum *checksum)
{
	g_free(checksum->source);
	g_free(checksum->name);
	g_free(checksum->digest);
	g_free(checksum->release);
	g_free(checksum);
}

GPtrArray *gs_expected_checksums_new(void)
{
	return gs_array_new(checksum_free);
}

GsExpectedChecksum *gs_expected_checksums_add(GPtrArray *expected, const char *source,
					      const char *name, const char *digest,
					      const char *size)
{
	static const size_t sizes[] = { [GS_MD5] = GS_MD5_SIZE,
					[GS_SHA1] = GS_SHA1_SIZE,
					[GS_SHA256] = GS_SHA256_SIZE,
					[GS_SHA512] = GS_SHA512_SIZE };

	if (!name || !digest || digest[strspn(digest, "0123456789abcdefABCDEF")])
		return NULL;
	for (GsDigestKind kind = 0; kind < G_N_ELEMENTS(sizes); kind++) {
		if (strlen(digest) + 1 != sizes[kind])
			continue;
		GsExpectedChecksum *checksum = g_new(GsExpectedChecksum, 1);

		*checksum =
			(GsExpectedChecksum){ .source = gs_text_printable(source),
					      .name = gs_text_printable(gs_path_name(name)),
					      .kind = kind,
					      .digest = g_ascii_strdown(digest, -1),
					      .size = size ? g_ascii_strtoull(size, NULL, 10) : 0,
					      .is_official = true };
		g_ptr_array_add(expected, checksum);
		return checksum;
	}
	return NULL;
}

static void parse_redistrib(GPtrArray *expected, const char *file_name, const char *text)
{
	g_autoptr(GsRedistrib) index = gs_redistrib_parse(text, NULL);

	if (!index)
		return;

	g_auto(GStrv) parts = g_regex_split_simple(
		"(\\d+\\.\\d+\\.\\d+)", index->label ? index->label : file_name, G_REGEX_RAW, 0);
	bool is_cuda =
		gs_strings_contain(index->components, "cuda_cudart") && g_strv_length(parts) > 1;

	gs_array_foreach (const GsRedistribArchive, archive, index->archives) {
		GsExpectedChecksum *checksum =
			gs_expected_checksums_add(expected, file_name, archive->relative_path,
						  archive->sha256, archive->size);

		if (checksum && is_cuda)
			checksum->release = g_strdup(parts[1]);
	}
}

/*
 * A line is "DIGEST  NAME", "DIGEST *NAME" or "SHA256 (NAME) = DIGEST". In a file such as
 * NAME.sha256 it may be a bare digest.
 */
static void parse_checksum_lines(GPtrArray *expected, const char *file_name, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(
		"(?J)^[ \t]*(?:(?<digest>[[:xdigit:]]{32,128})(?:[ \t]+\\*?(?<name>.{0,999}?))?"
		"|[\\w-]{3,9} ?\\((?<name>.{1,999})\\) ?= (?<digest>[[:xdigit:]]{32,128}))"
		"[ \t]*$",
		G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_auto(GStrv) stem = g_regex_split_simple("\\.(?:md5|sha\\d+)(?:sums?)?(?:\\.txt)?$",
						  file_name, G_REGEX_RAW | G_REGEX_CASELESS, 0);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *digest = g_match_info_fetch_named(match, "digest");
		g_autofree char *name = g_match_info_fetch_named(match, "name");
		bool has_name = name && *name && !g_str_equal(name, "-");
		GsExpectedChecksum *checksum = gs_expected_checksums_add(
			expected, file_name, has_name ? name : stem[0], digest, NULL);

		if (checksum)
			checksum->is_official = false;
	}
}

bool gs_expected_checksums_parse(GPtrArray *expected, const char *file_name, const char *content,
				 size_t len)
{
	g_autofree char *text = gs_text_from_file(content, len);
	unsigned before = expected->len;

	if (text[strspn(text, " \t\n")] == '{')
		parse_redistrib(expected, file_name, text);
	else
		parse_checksum_lines(expected, file_name, text);
	return expected->len > before;
}
