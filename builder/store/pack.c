#include "builder/store/pack.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOOTER_START "gpu-stack pack 1 "

enum {
	FOOTER_SIZE = 64,
	CHECKSUM_DIGITS = 24,
	COPY_STEP = 1 << 20,
	MAX_INDEX_SIZE = 1 << 30
};

GsPack *gs_pack_new(const char *path, GsCodec codec)
{
	GsPack *pack = g_new(GsPack, 1);

	*pack = (GsPack){ g_strdup(path), codec, gs_array_new(gs_blob_free), false };
	return pack;
}

void gs_pack_free(GsPack *pack)
{
	if (!pack)
		return;
	g_ptr_array_unref(pack->blobs);
	g_free(pack->path);
	g_free(pack);
}

GsBlob *gs_blob_new(const GsPack *pack)
{
	GsBlob *blob = g_new(GsBlob, 1);

	*blob = (GsBlob){ .codec = pack->codec,
			  .pack_path = pack->path,
			  .pieces = g_array_new(FALSE, FALSE, sizeof(GsPiece)) };
	return blob;
}

void gs_blob_free(GsBlob *blob)
{
	g_array_unref(blob->pieces);
	g_free(blob);
}

/* Returns the last line for the `len` bytes of an index that starts at `offset`. */
static char *make_footer(GsCodec codec, uint64_t offset, const char *index, size_t len,
			 bool with_checksum)
{
	g_autofree char *start =
		g_strdup_printf(FOOTER_START "%s %" PRIu64 " ", gs_codec_name(codec), offset);
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	char sha256[GS_SHA256_SIZE];

	gs_digest_update(digest, index, len);
	gs_digest_update(digest, start, strlen(start));
	gs_digest_finish(digest, sha256);
	return g_strdup_printf("%s%-*.*s\n", start, FOOTER_SIZE - 1 - (int)strlen(start),
			       with_checksum ? CHECKSUM_DIGITS : 0, sha256);
}

GString *gs_pack_index(const GsPack *pack, uint64_t offset)
{
	GString *index = g_string_new(NULL);

	gs_array_foreach (const GsBlob, blob, pack->blobs) {
		g_string_append_printf(index, "%s %s %" PRIu64 " %u", blob->sha256, blob->md5,
				       blob->offset, blob->packed_crc32);
		for (unsigned i = 0; i < blob->pieces->len; i++) {
			const GsPiece *piece = &g_array_index(blob->pieces, GsPiece, i);

			g_string_append_printf(index, " %u:%u:%u", piece->size, piece->packed_size,
					       piece->crc32);
		}
		g_string_append_c(index, '\n');
	}
	g_autofree char *footer = make_footer(pack->codec, offset, index->str, index->len, true);

	return g_string_append(index, footer);
}

/* Returns exactly `len` bytes of a pack, followed by a NUL. */
GS_MUST_CHECK static char *read_range(const char *path, uint64_t offset, size_t len, GError **error)
{
	g_autoptr(GsSource) source = gs_source_new_file(path, offset, error);

	if (!source)
		return NULL;

	g_autofree char *data = g_malloc(len + 1);
	ssize_t count = gs_source_read_full(source, data, len, error);

	if (count < 0)
		return NULL;
	if ((size_t)count < len) {
		gs_checked_fail_damaged(error, path);
		return NULL;
	}
	data[len] = '\0';
	return g_steal_pointer(&data);
}

GS_MUST_CHECK static bool take_digest(char **text, char *hex, size_t size)
{
	if (strnlen(*text, size) < size || (*text)[size - 1] != ' ')
		return false;
	memcpy(hex, *text, size - 1);
	*text += size;
	return true;
}

GS_MUST_CHECK static bool take_number(char **text, char separator, uint32_t *number)
{
	if (**text != separator)
		return false;
	*number = g_ascii_strtoull(*text + 1, text, 10);
	return true;
}

GS_MUST_CHECK static bool parse_line(GsBlob *blob, char *text)
{
	size_t piece_size = gs_codec_piece_size(blob->codec);

	if (!take_digest(&text, blob->sha256, sizeof blob->sha256) ||
	    !take_digest(&text, blob->md5, sizeof blob->md5))
		return false;
	blob->offset = g_ascii_strtoull(text, &text, 10);
	if (blob->offset > INT64_MAX || !take_number(&text, ' ', &blob->packed_crc32))
		return false;
	while (*text) {
		GsPiece piece;

		if (!take_number(&text, ' ', &piece.size) ||
		    !take_number(&text, ':', &piece.packed_size) ||
		    !take_number(&text, ':', &piece.crc32) || blob->size % piece_size ||
		    piece.size > piece_size || piece.packed_size > 2 * piece_size)
			return false;
		g_array_append_val(blob->pieces, piece);
		blob->size += piece.size;
	}
	return true;
}

/* Adds a blob for each line that can be read. Returns false if there is any other. */
GS_MUST_CHECK static bool parse_index(GsPack *pack, char *text, size_t len)
{
	const char *end = text + len;
	bool is_whole = true;

	for (char *newline; (newline = memchr(text, '\n', end - text)); text = newline + 1) {
		GsBlob *blob = gs_blob_new(pack);

		*newline = '\0';
		if (parse_line(blob, text)) {
			g_ptr_array_add(pack->blobs, blob);
		} else {
			gs_blob_free(blob);
			is_whole = false;
		}
	}
	return is_whole && text == end;
}

/* The end of a pack, as it is on disk. */
typedef struct {
	GsCodec codec;
	uint64_t offset;
	char *index;
	size_t len;
	char *footer;
} Tail;

static void tail_clear(Tail *tail)
{
	g_free(tail->index);
	g_free(tail->footer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tail, tail_clear)

GS_MUST_CHECK static bool read_tail(const char *path, Tail *tail, GError **error)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return gs_fail_errno(error, "cannot read %s", path);

	uint64_t end = MAX(status.st_size, FOOTER_SIZE) - FOOTER_SIZE;

	tail->footer = read_range(path, end, FOOTER_SIZE, error);
	if (!tail->footer)
		return false;

	g_auto(GStrv) words = g_strsplit(tail->footer + strlen(FOOTER_START), " ", 3);

	if (g_strv_length(words) < 3 || !gs_codec_parse(words[0], &tail->codec) ||
	    !g_ascii_string_to_unsigned(words[1], 10, 0, end, &tail->offset, NULL) ||
	    end - tail->offset > MAX_INDEX_SIZE)
		return gs_checked_fail_damaged(error, path);
	tail->len = end - tail->offset;
	tail->index = read_range(path, tail->offset, tail->len, error);
	return tail->index != NULL;
}

static bool has_footer(const Tail *tail, bool with_checksum)
{
	g_autofree char *footer =
		make_footer(tail->codec, tail->offset, tail->index, tail->len, with_checksum);

	return g_str_equal(footer, tail->footer);
}

GS_MUST_CHECK static GsPack *load(const char *path, bool salvages, GError **error)
{
	g_auto(Tail) tail = { 0 };

	if (!read_tail(path, &tail, error))
		return NULL;

	g_autoptr(GsPack) pack = gs_pack_new(path, tail.codec);

	pack->has_checksum = has_footer(&tail, true);

	bool fits_footer = pack->has_checksum || has_footer(&tail, false);

	if ((parse_index(pack, tail.index, tail.len) && fits_footer) || salvages)
		return g_steal_pointer(&pack);
	gs_checked_fail_damaged(error, path);
	return NULL;
}

GsPack *gs_pack_load(const char *path, GError **error)
{
	return load(path, false, error);
}

GsPack *gs_pack_salvage(const char *path, GError **error)
{
	return load(path, true, error);
}

bool gs_pack_upgrade(const GsPack *pack, GError **error)
{
	g_auto(Tail) tail = { 0 };

	if (!read_tail(pack->path, &tail, error))
		return false;

	g_autofree char *footer = make_footer(tail.codec, tail.offset, tail.index, tail.len, true);
	int fd = open(pack->path, O_WRONLY | O_DSYNC | O_CLOEXEC);
	bool written = (fd >= 0 &&
			pwrite(fd, footer, FOOTER_SIZE, tail.offset + tail.len) == FOOTER_SIZE) ||
		       gs_fail_errno(error, "cannot write %s", pack->path);

	if (fd >= 0)
		close(fd);
	return written;
}

uint64_t gs_blob_extent(const GsBlob *blob)
{
	uint64_t extent = 0;

	for (unsigned i = 0; i < blob->pieces->len; i++)
		extent += gs_piece_extent(&g_array_index(blob->pieces, GsPiece, i), blob->codec);
	return extent;
}

bool gs_blob_copy(const GsBlob *blob, GsSink *sink, GError **error)
{
	uint64_t extent = gs_blob_extent(blob);
	uint32_t crc32 = 0;

	for (uint64_t done = 0; done < extent; done += COPY_STEP) {
		size_t len = MIN(COPY_STEP, extent - done);
		g_autofree char *data =
			read_range(blob->pack_path, blob->offset + done, len, error);

		if (!data || (sink && !gs_sink_write(sink, data, len, error)))
			return false;
		crc32 = crc32_gzip_refl(crc32, (const uint8_t *)data, len);
	}
	return crc32 == blob->packed_crc32 || gs_checked_fail_damaged(error, blob->pack_path);
}

bool gs_blob_check_content(const GsBlob *blob, GError **error)
{
	g_autoptr(GsDigest) strong = gs_digest_new(GS_SHA256), weak = gs_digest_new(GS_MD5);
	char sha256[GS_SHA256_SIZE], md5[GS_MD5_SIZE];

	for (unsigned i = 0; i < blob->pieces->len; i++) {
		g_autoptr(GBytes) piece = gs_blob_read_piece(blob, i, error);

		if (!piece)
			return false;
		gs_digest_update(strong, g_bytes_get_data(piece, NULL), g_bytes_get_size(piece));
		gs_digest_update(weak, g_bytes_get_data(piece, NULL), g_bytes_get_size(piece));
	}
	gs_digest_finish(strong, sha256);
	gs_digest_finish(weak, md5);
	return (g_str_equal(sha256, blob->sha256) && g_str_equal(md5, blob->md5)) ||
	       gs_checked_fail_damaged(error, blob->pack_path);
}

GBytes *gs_blob_read_piece(const GsBlob *blob, size_t index, GError **error)
{
	const GsPiece *pieces = &g_array_index(blob->pieces, GsPiece, 0);
	uint64_t offset = blob->offset;

	for (size_t i = 0; i < index; i++)
		offset += gs_piece_extent(&pieces[i], blob->codec);

	g_autofree char *packed = read_range(blob->pack_path, offset,
					     gs_piece_extent(&pieces[index], blob->codec), error);
	g_autofree char *data = g_malloc(pieces[index].size);

	if (!packed)
		return NULL;
	if (!gs_piece_decode(&pieces[index], blob->codec, packed, data)) {
		gs_checked_fail_damaged(error, blob->pack_path);
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&data), pieces[index].size);
}
