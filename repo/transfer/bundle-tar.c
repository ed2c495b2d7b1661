#include "repo/transfer/bundle-tar.h"

#include "builder/base/file.h"

#include <archive.h>
#include <archive_entry.h>

enum {
	BUFFER_SIZE = 256 << 10
};

struct GsTar {
	struct archive *archive;
	const char *top;
	int64_t time;
	/* The set of folders that have a member already. */
	GHashTable *folders;
	GsSink *out;
	GsDigest *digest;
	uint64_t size;
	GError *error;
};

static ssize_t write_output(struct archive *archive G_GNUC_UNUSED, void *context, const void *data,
			    size_t len)
{
	GsTar *tar = context;

	gs_digest_update(tar->digest, data, len);
	tar->size += len;
	if (!tar->out || tar->error || !gs_sink_write(tar->out, data, len, &tar->error))
		return -1;
	return (ssize_t)len;
}

static bool fail(GsTar *tar, GError **error)
{
	if (!tar->error)
		return gs_fail(error, GS_ERROR_IO, "%s", archive_error_string(tar->archive));
	g_propagate_error(error, g_error_copy(tar->error));
	return false;
}

GsTar *gs_tar_new(const char *path, const char *top, int64_t time, GError **error)
{
	GsSink *out = gs_sink_new_atomic_file(path, error);

	if (!out)
		return NULL;

	GsTar *tar = g_new(GsTar, 1);

	*tar = (GsTar){ .archive = archive_write_new(),
			.top = top,
			.time = time,
			.folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
			.out = out,
			.digest = gs_digest_new(GS_SHA256) };
	archive_write_set_format_gnutar(tar->archive);
	archive_write_set_bytes_per_block(tar->archive, 0);
	archive_write_open(tar->archive, tar, NULL, write_output, NULL);
	return tar;
}

void gs_tar_free(GsTar *tar)
{
	if (!tar)
		return;
	/* The sink goes first, or libarchive would pad an unfinished member to its full size. */
	g_clear_pointer(&tar->out, gs_sink_free);
	archive_write_free(tar->archive);
	g_hash_table_unref(tar->folders);
	gs_digest_free(tar->digest);
	g_clear_error(&tar->error);
	g_free(tar);
}

GS_MUST_CHECK static bool add_header(GsTar *tar, const char *name, mode_t mode, uint64_t size,
				     const char *target, GError **error)
{
	g_autofree char *path = g_build_filename(tar->top, name, NULL);
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, path);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, tar->time, 0);
	archive_entry_set_symlink(entry, target);

	int status = archive_write_header(tar->archive, entry);

	archive_entry_free(entry);
	return status == ARCHIVE_OK || fail(tar, error);
}

/* Under root's umask, tar would make folders that apt's own user cannot enter. */
GS_MUST_CHECK static bool add_folders_above(GsTar *tar, const char *name, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(name);

	if (!g_hash_table_add(tar->folders, g_strdup(parent)))
		return true;
	return add_folders_above(tar, parent, error) &&
	       add_header(tar, g_str_equal(parent, ".") ? "" : parent, AE_IFDIR | 0755, 0, NULL,
			  error);
}

bool gs_tar_add_file(GsTar *tar, const char *name, GsSource *content, uint64_t size, char *sha256,
		     GError **error)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	g_autofree char *buffer = g_malloc(BUFFER_SIZE);
	mode_t mode = AE_IFREG | (g_str_has_suffix(name, ".sh") ? 0755 : 0644);
	ssize_t count;

	if (!add_folders_above(tar, name, error) || !add_header(tar, name, mode, size, NULL, error))
		return false;
	while ((count = content->read(content, buffer, BUFFER_SIZE, error)) > 0) {
		gs_digest_update(digest, buffer, count);
		if (archive_write_data(tar->archive, buffer, count) < 0)
			return fail(tar, error);
	}
	gs_digest_finish(digest, sha256);
	return count == 0;
}

bool gs_tar_add_link(GsTar *tar, const char *name, const char *target, GError **error)
{
	return add_folders_above(tar, name, error) &&
	       add_header(tar, name, AE_IFLNK | 0777, 0, target, error);
}

bool gs_tar_finish(GsTar *tar, char *sha256, uint64_t *size, GError **error)
{
	if (archive_write_close(tar->archive) != ARCHIVE_OK)
		return fail(tar, error);
	gs_digest_finish(tar->digest, sha256);
	*size = tar->size;
	return gs_sink_finish(tar->out, error);
}
