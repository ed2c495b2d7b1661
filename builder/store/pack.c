#include "builder/store/pack.h"

#include "builder/base/array.h"

#include <inttypes.h>
#include <sys/stat.h>

#define FOOTER_START "gpu-stack pack 1 "

enum {
	FOOTER_SIZE = 64,
	MAX_INDEX_SIZE = 1 << 30
};

GsPack *gs_pack_new(const char *path, GsCodec codec)
{
	GsPack *pack = g_new(GsPack, 1);

	*pack = (GsPack){ g_strdup(path), codec, gs_array_new(gs_blob_free) };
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

GString *gs_pack_index(const GsPack *pack, uint64_t offset)
{
	GString *index = g_string_new(NULL);
	g_autofree char *footer =
		g_strdup_printf(FOOTER_START "%s %" PRIu64, gs_codec_name(pack->codec), offset);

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
	g_string_append_printf(index, "%-*s\n", FOOTER_SIZE - 1, footer);
	return index;
}

bool gs_pack_fail_damaged(const char *path, GError **error)
{
	return gs_fail(error, GS_ERROR_FAILED,
		       "%s is damaged; delete the store, then build from the downloads again",
		       path);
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
		gs_pack_fail_damaged(path, error);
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

GS_MUST_CHECK static bool parse_index(GsPack *pack, char *text)
{
	size_t piece_size = gs_codec_piece_size(pack->codec);

	for (; *text; text++) {
		GsBlob *blob = gs_blob_new(pack);

		g_ptr_array_add(pack->blobs, blob);
		if (!take_digest(&text, blob->sha256, sizeof blob->sha256) ||
		    !take_digest(&text, blob->md5, sizeof blob->md5))
			return false;
		blob->offset = g_ascii_strtoull(text, &text, 10);
		if (!take_number(&text, ' ', &blob->packed_crc32))
			return false;
		while (*text != '\n') {
			GsPiece piece;

			if (!take_number(&text, ' ', &piece.size) ||
			    !take_number(&text, ':', &piece.packed_size) ||
			    !take_number(&text, ':', &piece.crc32) || blob->size % piece_size ||
			    piece.size > piece_size || piece.packed_size > 2 * piece_size)
				return false;
			g_array_append_val(blob->pieces, piece);
			blob->size += piece.size;
		}
	}
	return true;
}

GsPack *gs_pack_load(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) < 0) {
		gs_fail_errno(error, "cannot read %s", path);
		return NULL;
	}
	uint64_t end = MAX(status.st_size, FOOTER_SIZE) - FOOTER_SIZE;
	g_autofree char *footer = read_range(path, end, FOOTER_SIZE, error);

	if (!footer)
		return NULL;

	g_auto(GStrv) words = g_strsplit(footer + strlen(FOOTER_START), " ", 3);
	g_autoptr(GsPack) pack = gs_pack_new(path, GS_GZIP);
	uint64_t start;

	if (!g_str_has_prefix(footer, FOOTER_START) || g_strv_length(words) < 3 ||
	    !gs_codec_parse(words[0], &pack->codec) ||
	    !g_ascii_string_to_unsigned(words[1], 10, 0, end, &start, NULL) ||
	    end - start > MAX_INDEX_SIZE) {
		gs_pack_fail_damaged(path, error);
		return NULL;
	}
	g_autofree char *index = read_range(path, start, end - start, error);

	if (!index)
		return NULL;
	if (!parse_index(pack, index)) {
		gs_pack_fail_damaged(path, error);
		return NULL;
	}
	return g_steal_pointer(&pack);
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
		gs_pack_fail_damaged(blob->pack_path, error);
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&data), pieces[index].size);
}
