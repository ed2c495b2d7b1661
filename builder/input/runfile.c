/*
 * This file reads self-extracting shell archives: makeself 2.x, and the fork of makeself 1.6 that
 * driver runfiles use. The script is searched for its variables, and never run.
 */
#include "builder/architecture/architecture.h"
#include "builder/base/text.h"
#include "builder/input/checksum-filter.h"
#include "builder/input/read-ahead.h"
#include "builder/input/walk.h"

enum {
	MAX_SEGMENTS = 16,
	/* The header is the script and, in a driver, its decompression program. */
	MAX_HEADER_SIZE = 16 << 20
};

bool gs_is_runfile(const uint8_t *data, size_t len)
{
	len = MIN(len, GS_SNIFF_SIZE);
	return (gs_starts_with(data, len, "#!") || gs_starts_with(data, len, "\xef\xbb\xbf#!")) &&
	       memmem(data, len, "\nCRCsum=", 8) && memmem(data, len, "\nMD5=", 5);
}

/* Returns the first group of the pattern's first match, or NULL. */
static char *find_in_script(const char *script, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, script, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/*
 * Returns a variable's value, safe to print, or NULL. The first assignment counts, because the
 * script assigns some names again.
 */
static char *script_variable(const char *script, const char *name)
{
	g_autofree char *pattern = g_strdup_printf("^%s=\"?([^\"\n]{0,2000})", name);
	g_autofree char *value = find_in_script(script, pattern);

	return value ? gs_text_printable(value) : NULL;
}

/* Returns the number in the pattern's first group, or 0 if there is no match. */
static uint64_t script_number(const char *script, const char *pattern)
{
	g_autofree char *digits = find_in_script(script, pattern);

	return digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
}

/*
 * Skips `count` line feeds, adding the bytes to `checksums` unless it is NULL. The lines need not
 * be text, as a driver's header ends with a program.
 */
GS_MUST_CHECK static bool skip_lines(GsPeekStream *stream, uint64_t count,
				     GsChecksumFilter *checksums, GError **error)
{
	while (count > 0) {
		const uint8_t *data;
		ssize_t len = gs_peek_stream_peek(stream, 1, &data, error);

		if (len < 0)
			return false;
		if (len == 0)
			return gs_fail_truncated(error, "its header");
		if (stream->position > MAX_HEADER_SIZE)
			return gs_fail_damaged(error, "its header does not end");
		const uint8_t *end = memchr(data, '\n', len);

		if (end) {
			len = end + 1 - data;
			count--;
		}
		if (checksums)
			gs_checksum_filter_add(checksums, data, len);
		gs_peek_stream_skip(stream, len);
	}
	return true;
}

/* The checksums are taken on a thread of their own, since MD5 costs as much as inflating. */
GS_MUST_CHECK static bool read_checked_payload(const GsLevel *level, GsChecksumFilter *checksums,
					       GsNesting nesting, GError **error)
{
	g_autoptr(GsSource) ahead = gs_source_new_read_ahead(gs_checksum_filter_source(checksums));

	return gs_level_add_payload(level, ahead, GS_ARCHIVE_TAR, nesting, error) &&
	       gs_checksum_filter_check(checksums, level->verified, error);
}

GS_MUST_CHECK static bool read_driver(const GsLevel *level, GsPeekStream *stream,
				      const char *script, GError **error)
{
	g_autofree char *architecture = script_variable(script, "TARGET_ARCH");
	g_autofree char *crc = script_variable(script, "CRCsum");
	g_autofree char *md5 = script_variable(script, "MD5");
	g_autofree char *label = script_variable(script, "label");
	g_autoptr(GsChecksumFilter) checksums = gs_checksum_filter_new(&stream->source);
	uint64_t payload_line = script_number(script, "^skip=(\\d{1,9})$");
	uint64_t program_line = script_number(script, "^skip_decompress=(\\d{1,9})$");
	uint64_t summed_line = script_number(script, "tail (?:-n *)?\\+(\\d{1,9}) [^\n]*cksum");

	if (summed_line == 0)
		summed_line = program_line ? 4 : 6;
	if (architecture && !gs_architecture_parse(architecture, &(GsArchitecture){ 0 }))
		return gs_fail_foreign(error, architecture);
	if (payload_line < summed_line ||
	    (program_line &&
	     payload_line != program_line + script_number(script, "^size_decompress=(\\d{1,9})$")))
		return gs_fail_damaged(error, "the line counts in its header disagree");
	gs_checksum_filter_expect(checksums, GS_CHECKSUM_CKSUM, crc);
	gs_checksum_filter_expect(checksums, GS_CHECKSUM_MD5, md5);
	return skip_lines(stream, summed_line - 1, NULL, error) &&
	       skip_lines(stream, payload_line - summed_line, checksums, error) &&
	       gs_level_enter(level, "driver-runfile", label, error) &&
	       read_checked_payload(level, checksums, GS_NEST_NOTHING, error) &&
	       gs_level_leave(level, error);
}

/* Returns one word of a variable, or NULL. makeself's variables have a word for each segment. */
static char *variable_word(const char *script, const char *name, size_t index)
{
	g_autofree char *value = script_variable(script, name);
	g_autoptr(GPtrArray) words = gs_text_words(value ? value : "");

	return index < words->len ? g_strdup(words->pdata[index]) : NULL;
}

GS_MUST_CHECK static bool check_bytes_remain(const GsPeekStream *stream, uint64_t size,
					     GError **error)
{
	if (stream->size == GS_UNKNOWN_SIZE || size <= stream->size - stream->position)
		return true;
	uint64_t missing = size - (stream->size - stream->position);

	/* Turning CR LF into LF loses about one byte in 65536 of compressed data. */
	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "the download is incomplete: it is truncated to %" G_GUINT64_FORMAT
		       " of %" G_GUINT64_FORMAT " bytes%s; fetch it again",
		       stream->size, stream->size + missing,
		       missing <= size / 32768 ? ", perhaps by a conversion of line ends" : "");
}

GS_MUST_CHECK static bool read_segment(const GsLevel *level, GsPeekStream *stream,
				       const char *script, size_t index, const char *size_text,
				       GError **error)
{
	static const char *const names[GS_CHECKSUM_COUNT] = { "CRCsum", "MD5", "SHA" };
	guint64 size;

	if (!g_ascii_string_to_unsigned(size_text, 10, 1, INT64_MAX, &size, NULL))
		return gs_fail_damaged(error, "its header gives the size \"%s\"", size_text);
	g_autoptr(GsSource) slice = gs_source_new_slice(&stream->source, size);
	g_autoptr(GsChecksumFilter) checksums = gs_checksum_filter_new(slice);

	for (int kind = 0; kind < GS_CHECKSUM_COUNT; kind++) {
		g_autofree char *recorded = variable_word(script, names[kind], index);

		gs_checksum_filter_expect(checksums, kind, recorded);
	}
	return check_bytes_remain(stream, size, error) &&
	       read_checked_payload(level, checksums, GS_NEST_DOWNLOADS, error);
}

GS_MUST_CHECK static bool read_makeself(const GsLevel *level, GsPeekStream *stream,
					const char *script, GError **error)
{
	g_autofree char *label = script_variable(script, "label");
	uint64_t lines = script_number(script, "^skip=\"?(\\d{1,9})");
	uint64_t next_line = script_number(script, "OLDSKIP=(\\d{1,9})");

	if (lines == 0)
		lines = script_number(script, "offset=[^\n]{0,20}head +-(?:n +)?(\\d{1,9})");
	if (lines == 0 && strlen(script) == stream->size)
		return gs_fail_truncated(error, "its header");
	if (lines == 0)
		return gs_fail_damaged(error, "its header does not give its own length");
	if (next_line && next_line != lines + 1)
		return gs_fail_damaged(error, "the line counts in its header disagree");
	if (!skip_lines(stream, lines, NULL, error) ||
	    !gs_level_enter(level, "makeself", label, error))
		return false;
	for (size_t index = 0; index < MAX_SEGMENTS; index++) {
		g_autofree char *size = variable_word(script, "filesizes", index);

		if (!size && index > 0)
			return gs_level_leave(level, error);
		if (!read_segment(level, stream, script, index, size ? size : "", error))
			return false;
	}
	return gs_fail(error, GS_ERROR_BAD_INPUT, "it is past the limit of %d segments",
		       MAX_SEGMENTS - 1);
}

bool gs_runfile_read(const GsLevel *level, GsPeekStream *stream, GError **error)
{
	const uint8_t *data;
	ssize_t len = gs_peek_stream_peek(stream, GS_PEEK_SIZE, &data, error);

	if (len < 0)
		return false;
	/*
	 * The copy stops at the first NUL, which every kind of payload has among its first bytes.
	 */
	g_autofree char *script = g_strndup((const char *)data, len);

	if (script[0] != '#' || script[strcspn(script, "\r\n")] == '\r')
		return gs_fail(
			error, GS_ERROR_BAD_INPUT,
			"it was saved as text, and the conversion of its line ends destroyed "
			"it; fetch or copy it again in binary mode");
	if (strstr(script, "\nfilesizes="))
		return read_makeself(level, stream, script, error);
	if (strstr(script, "\nskip="))
		return read_driver(level, stream, script, error);
	if ((size_t)len == strlen(script))
		return gs_fail_truncated(error, "its header");
	return gs_fail_damaged(error, "its header has neither filesizes= nor skip=");
}
