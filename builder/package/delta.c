#include "builder/package/delta.h"

#include "builder/base/array.h"
#include "builder/package/output.h"
#include "builder/store/blob-source.h"

#include <inttypes.h>

#define PLAIN "plain"

typedef struct {
	const char *bytes;
	uint64_t len;
	/* This is empty in the last run. */
	char sha256[GS_SHA256_SIZE];
	GsCodec codec;
	bool is_plain;
} Run;

GBytes *gs_delta_make(const char *path, const GArray *spans, GError **error)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);

	if (!mapped)
		return NULL;

	const char *file = g_mapped_file_get_contents(mapped);
	uint64_t size = g_mapped_file_get_length(mapped), at = 0;
	GString *delta = g_string_new(NULL);

	for (unsigned i = 0; spans && i < spans->len; i++) {
		const GsSpan *span = &g_array_index(spans, GsSpan, i);

		g_string_append_printf(delta, "%" PRIu64 " %s %s\n", span->offset - at,
				       span->blob->sha256, gs_codec_name(span->blob->codec));
		g_string_append_len(delta, file + at, span->offset - at);
		at = span->offset + gs_blob_extent(span->blob);
	}
	g_string_append_printf(delta, "%" PRIu64 "\n", size - at);
	if (at < size)
		g_string_append_len(delta, file + at, size - at);
	return g_string_free_to_bytes(delta);
}

GBytes *gs_delta_make_plain(const char *path, const char *sha256, uint64_t size, GError **error)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);

	if (!mapped)
		return NULL;

	uint64_t len = MAX(g_mapped_file_get_length(mapped), size) - size;
	GString *delta = g_string_new(NULL);

	g_string_printf(delta, "%" PRIu64 " %s " PLAIN "\n", len, sha256);
	g_string_append_len(delta, g_mapped_file_get_contents(mapped), len);
	return g_string_free_to_bytes(g_string_append(delta, "0\n"));
}

GS_MUST_CHECK static bool parse_line(const char *line, size_t len, Run *run)
{
	g_autofree char *text = g_strndup(line, len);
	g_auto(GStrv) words = g_strsplit(text, " ", 4);
	unsigned count = g_strv_length(words);

	if (count == 3)
		g_strlcpy(run->sha256, words[1], sizeof run->sha256);
	run->is_plain = count == 3 && g_str_equal(words[2], PLAIN);
	return (count == 1 || run->is_plain ||
		(count == 3 && gs_codec_parse(words[2], &run->codec))) &&
	       g_ascii_string_to_unsigned(words[0], 10, 0, G_MAXINT64, &run->len, NULL);
}

/* The runs point into the delta. */
GS_MUST_CHECK static GArray *parse(GBytes *delta)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
	size_t left;
	const char *at = g_bytes_get_data(delta, &left);

	for (const char *newline; left > 0 && (newline = memchr(at, '\n', left));) {
		Run run = { .bytes = newline + 1, .codec = GS_GZIP };

		left -= run.bytes - at;
		if (!parse_line(at, newline - at, &run) || run.len > left)
			return NULL;
		g_array_append_val(runs, run);
		at = run.bytes + run.len;
		left -= run.len;
		if (!*run.sha256)
			return left == 0 ? g_steal_pointer(&runs) : NULL;
	}
	return NULL;
}

static GPtrArray *contents_of(const GArray *runs)
{
	GPtrArray *contents = gs_array_new(g_free);

	for (unsigned i = 0; i + 1 < runs->len; i++)
		g_ptr_array_add(contents, g_strdup(g_array_index(runs, Run, i).sha256));
	return contents;
}

GPtrArray *gs_delta_contents(GBytes *delta)
{
	g_autoptr(GArray) runs = parse(delta);

	return runs ? contents_of(runs) : NULL;
}

GS_MUST_CHECK static bool write_recompressed(const GsBlob *blob, GsSink *out, GError **error)
{
	g_autoptr(GsEncoder) encoder = gs_encoder_new(blob->codec);

	for (size_t i = 0; i < blob->pieces->len; i++) {
		g_autoptr(GBytes) plain = gs_blob_read_piece(blob, i, error);
		g_autoptr(GByteArray) packed = g_byte_array_new();

		if (!plain)
			return false;
		gs_encoder_encode(encoder, g_bytes_get_data(plain, NULL), g_bytes_get_size(plain),
				  packed);
		if (!gs_sink_write(out, packed->data, packed->len, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static bool write_run(const Run *run, GsStore *store, bool recompresses, GsSink *out,
				    GError **error)
{
	if (!gs_sink_write(out, run->bytes, run->len, error))
		return false;
	if (!*run->sha256)
		return true;

	const GsBlob *blob = gs_store_find(store, run->sha256, run->codec, error);

	if (!blob)
		return false;
	if (!run->is_plain)
		return (recompresses ? write_recompressed : gs_blob_copy)(blob, out, error);

	g_autoptr(GsSource) content = gs_source_new_blob(blob);

	return gs_stream_copy(content, out, error);
}

GS_MUST_CHECK static bool write_runs(const GArray *runs, GsStore *store, bool recompresses,
				     const char *path, GsWrittenFile *written, GError **error)
{
	g_autoptr(GsSink) out = gs_output_open(path, written, error);

	for (unsigned i = 0; out && i < runs->len; i++)
		if (!write_run(&g_array_index(runs, Run, i), store, recompresses, out, error))
			return false;
	return out && gs_sink_finish(out, error);
}

bool gs_delta_apply(GBytes *delta, const char *sha256, GsStore *store, unsigned jobs,
		    const char *path, GsWrittenFile *written, GError **error)
{
	g_autoptr(GArray) runs = parse(delta);

	if (!runs)
		return gs_fail(error, GS_ERROR_DAMAGED, "the delta for %s cannot be read", path);

	g_autoptr(GPtrArray) contents = contents_of(runs);
	/* A package has one payload, so all of its runs have one codec. */
	const GsImportOptions options = { g_array_index(runs, Run, 0).codec, jobs, NULL };

	if (!gs_store_transcode(store, contents, &options, error) ||
	    !write_runs(runs, store, false, path, written, error))
		return false;
	/* x86-64 and Arm compress differently, and the other may have refilled the store. */
	return g_str_equal(written->sha256, sha256) ||
	       write_runs(runs, store, true, path, written, error);
}
