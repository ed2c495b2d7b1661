#include "repo/index/package-headers.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/text.h"
#include "builder/input/decoder.h"

#include <archive.h>
#include <archive_entry.h>
#include <rpm/rpmlib.h>
#include <rpm/rpmts.h>
#include <unistd.h>

enum {
	BLOCK_SIZE = 16 << 10,
	/* The md5sums of the largest package that can be read fit in this. */
	MAX_CONTROL_SIZE = 128 << 20
};

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(FD_t, Fclose, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(rpmts, rpmtsFree, NULL)

GS_MUST_CHECK static bool check_readable(const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return gs_checked_fail_missing(error, path);
	return access(path, R_OK) == 0 || gs_fail_errno(error, "cannot read %s", path);
}

/* Returns the content of the archive's current member, or NULL. */
GS_MUST_CHECK static GString *read_member(Archive *archive)
{
	g_autoptr(GString) content = g_string_new(NULL);
	char buffer[BLOCK_SIZE];
	ssize_t count;

	while ((count = archive_read_data(archive, buffer, sizeof buffer)) > 0 &&
	       content->len < MAX_CONTROL_SIZE)
		g_string_append_len(content, buffer, count);
	return count == 0 ? g_steal_pointer(&content) : NULL;
}

/* libarchive's own gzip filter would not check the CRC. */
GS_MUST_CHECK static GString *decompress(const GString *packed)
{
	g_autoptr(GsSource) memory = gs_source_new_memory(packed->str, packed->len);
	g_autoptr(GsPeekStream) stream = gs_peek_stream_new(memory, packed->len);
	g_autoptr(GPtrArray) verified = gs_array_new(g_free);
	g_autoptr(GsSource) decoder = gs_decoder_new(stream, verified, NULL);
	g_autoptr(GString) plain = g_string_new(NULL);
	char buffer[BLOCK_SIZE];
	ssize_t count = -1;

	while (decoder && (count = gs_source_read_full(decoder, buffer, sizeof buffer, NULL)) > 0 &&
	       plain->len < MAX_CONTROL_SIZE)
		g_string_append_len(plain, buffer, count);
	return count == 0 ? g_steal_pointer(&plain) : NULL;
}

/* The control tar is the second member, after the version. */
GS_MUST_CHECK static GString *read_control_tar(const char *path)
{
	g_autoptr(Archive) ar = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_format_ar(ar);
	if (archive_read_open_filename(ar, path, BLOCK_SIZE) != ARCHIVE_OK)
		return NULL;
	for (int i = 0; i < 2; i++)
		if (archive_read_next_header(ar, &entry) != ARCHIVE_OK)
			return NULL;

	g_autoptr(GString) packed = read_member(ar);

	return packed ? decompress(packed) : NULL;
}

GS_MUST_CHECK static bool add_members(GHashTable *files, const GString *content)
{
	g_autoptr(Archive) tar = archive_read_new();
	struct archive_entry *entry;
	int status;

	archive_read_support_format_tar(tar);
	if (archive_read_open_memory(tar, content->str, content->len) != ARCHIVE_OK)
		return false;
	while ((status = archive_read_next_header(tar, &entry)) == ARCHIVE_OK) {
		g_autoptr(GString) text = read_member(tar);
		const char *path = archive_entry_pathname(entry);

		if (!text || !path)
			return false;

		const char *name = g_str_has_prefix(path, "./") ? path + 2 : path;

		/* What follows a NUL would reach dpkg, and not the gate. */
		if (g_str_equal(name, "control") && strlen(text->str) != text->len)
			return false;
		gs_facts_set(files, name, text->str);
	}
	return status == ARCHIVE_EOF;
}

GHashTable *gs_deb_read_control_files(const char *path, GError **error)
{
	if (!check_readable(path, error))
		return NULL;

	g_autoptr(GString) tar = read_control_tar(path);
	g_autoptr(GHashTable) files = gs_facts_new();

	if (tar && add_members(files, tar) && g_hash_table_contains(files, "control"))
		return g_steal_pointer(&files);
	gs_checked_fail_damaged(error, path);
	return NULL;
}

bool gs_deb_uses_zstd(const char *path)
{
	g_autoptr(Archive) ar = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_format_ar(ar);
	if (archive_read_open_filename(ar, path, BLOCK_SIZE) != ARCHIVE_OK)
		return false;
	while (archive_read_next_header(ar, &entry) == ARCHIVE_OK)
		if (g_str_has_suffix(archive_entry_pathname(entry), ".tar.zst"))
			return true;
	return false;
}

Header gs_rpm_read_header(const char *path, GError **error)
{
	if (!check_readable(path, error))
		return NULL;

	/* librpm sets up its cryptography on first use, which is not safe on several threads. */
	static GMutex lock;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
	g_auto(rpmts) transaction = rpmtsCreate();
	g_auto(FD_t) stream = Fopen(path, "r.fdio");
	g_auto(Header) header = NULL;

	rpmtsSetVSFlags(transaction, _RPMVSF_NOSIGNATURES);
	if (stream && rpmReadPackageFile(transaction, stream, path, &header) == RPMRC_OK)
		return g_steal_pointer(&header);
	gs_checked_fail_damaged(error, path);
	return NULL;
}
