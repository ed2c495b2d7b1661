#include "builder/input/input.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/input/checksum-filter.h"
#include "builder/input/read-ahead.h"
#include "builder/input/walk.h"

#include <sys/stat.h>

typedef struct {
	const char *path;
	GsLevel level;
	GsDigest *digest;
	GsProgress *progress;
} Download;

GS_MUST_CHECK static bool read_zip(const Download *download, bool is_conda, GError **error)
{
	g_autoptr(GsArchive) zip = gs_archive_open_zip(download->path, error);
	const GsLevel *level = &download->level;

	if (!zip)
		return false;
	gs_strings_add(level->verified, "zip CRC-32");
	return gs_level_enter(level, "zip", NULL, error) &&
	       gs_level_add_all(level, zip, is_conda ? GS_NEST_CONDA : GS_NEST_DOWNLOADS, error) &&
	       gs_level_leave(level, error);
}

/* A .conda archive is a zip of metadata.json, info-NAME.tar.zst and pkg-NAME.tar.zst. */
static bool is_conda(const uint8_t *data, size_t len)
{
	len = MIN(len, 512);
	return memmem(data, len, "conda_pkg_format_version", 24) ||
	       memmem(data, len, ".tar.zst", 8);
}

GS_MUST_CHECK static bool read_file(const Download *download, uint64_t size, GError **error)
{
	g_autoptr(GsSource) file = gs_source_new_file(download->path, 0, error);

	if (!file)
		return false;
	g_autoptr(GsSource) hashed =
		gs_source_new_hashing(file, download->digest, download->progress);
	g_autoptr(GsSource) ahead = gs_source_new_read_ahead(hashed);
	g_autoptr(GsPeekStream) stream = gs_peek_stream_new(ahead, size);
	const uint8_t *data;
	ssize_t len = gs_peek_stream_peek(stream, GS_SNIFF_SIZE, &data, error);

	if (len < 0)
		return false;
	if (gs_starts_with(data, len, "PK\3\4")) {
		if (!read_zip(download, is_conda(data, len), error))
			return false;
	} else if (!gs_container_read(&download->level, stream, error)) {
		return false;
	}
	/* The download's digest must also cover the bytes that the reader left. */
	return gs_source_drain(ahead, UINT64_MAX, error);
}

GS_MUST_CHECK static bool read_folder(const Download *download, const char *below, uint64_t *size,
				      GError **error);

GS_MUST_CHECK static bool read_folder_member(const Download *download, const char *name,
					     uint64_t *size, GError **error)
{
	g_autofree char *path = g_build_filename(download->path, name, NULL);
	g_autofree char *link = NULL;
	struct stat status;

	if (lstat(path, &status) != 0)
		return gs_fail_errno(error, "cannot read %s", path);
	GsInputMember member = { name, GS_FILE, status.st_mode & 07777, 0, NULL };

	gs_digest_add_field(download->digest, name);
	if (S_ISDIR(status.st_mode)) {
		member.type = GS_FOLDER;
		return gs_level_add(&download->level, &member, NULL, GS_NEST_NOTHING, error) &&
		       read_folder(download, name, size, error);
	}
	if (S_ISLNK(status.st_mode)) {
		member.type = GS_SYMLINK;
		member.link = link = g_file_read_link(path, error);
		if (!link)
			return false;
		gs_digest_add_field(download->digest, link);
		return gs_level_add(&download->level, &member, NULL, GS_NEST_NOTHING, error);
	}
	if (!S_ISREG(status.st_mode))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "%s is a device or another special file, which no package may hold",
			       name);
	g_autoptr(GsSource) file = gs_source_new_file(path, 0, error);

	if (!file)
		return false;
	g_autoptr(GsSource) slice = gs_source_new_slice(file, status.st_size);
	g_autoptr(GsSource) hashed =
		gs_source_new_hashing(slice, download->digest, download->progress);

	*size += member.size = status.st_size;
	download->level.walk->bytes_left += member.size;
	gs_digest_update(download->digest, &(uint64_t){ GUINT64_TO_LE(member.size) }, 8);
	return gs_level_add(&download->level, &member, hashed, GS_NEST_NOTHING, error);
}

GS_MUST_CHECK static bool read_folder(const Download *download, const char *below, uint64_t *size,
				      GError **error)
{
	g_autofree char *path = g_build_filename(download->path, below, NULL);
	g_autoptr(GPtrArray) names = gs_folder_list(path, error);

	if (!names)
		return false;
	gs_array_foreach (char, name, names) {
		g_autofree char *relative = g_build_filename(below, name, NULL);

		if (!read_folder_member(download, relative, size, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static bool read_unpacked(const Download *download, uint64_t *size, GError **error)
{
	return gs_level_enter(&download->level, "folder", NULL, error) &&
	       read_folder(download, "", size, error) && gs_level_leave(&download->level, error);
}

bool gs_input_read(const char *path, const GsNestingPatterns *patterns, GsInputVisitor *visitor,
		   GsProgress *progress, GsInputIdentity *identity, GError **error)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return gs_fail_errno(error, "cannot read it");
	if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
		return gs_fail(error, GS_ERROR_UNRECOGNISED, "it is neither a file nor a folder");
	identity->size = S_ISDIR(status.st_mode) ? 0 : status.st_size;

	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(GPtrArray) verified = gs_array_new(g_free);
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	GsWalk walk = gs_walk_start(patterns, visitor, identity->size);
	Download download = { path, { &walk, name, "", verified }, digest, progress };
	bool done = S_ISDIR(status.st_mode) ? read_unpacked(&download, &identity->size, error)
					    : read_file(&download, identity->size, error);

	gs_digest_finish(digest, identity->sha256);
	return done;
}
