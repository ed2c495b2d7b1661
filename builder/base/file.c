#include "builder/base/file.h"

#include "builder/base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	WRITEBACK_STEP = 16 << 20,
	RELEASE_STEP = 8 << 20
};

struct GsNewFile {
	char *path;
	char *temporary_path;
	int fd;
	uint64_t unflushed;
	bool committed;
};

mode_t gs_mode_for_group(mode_t mode)
{
	return mode & S_IROTH ? mode | S_IWGRP : mode;
}

bool gs_write_at(int fd, const char *path, uint64_t offset, const void *data, size_t len,
		 GError **error)
{
	for (size_t done = 0; done < len;) {
		ssize_t count = pwrite(fd, (const char *)data + done, len - done, offset + done);

		if (count < 0)
			return gs_fail_errno(error, "cannot write %s", path);
		done += count;
	}
	return true;
}

GsNewFile *gs_new_file_open(const char *path, mode_t mode, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temporary = g_build_filename(folder, GS_TEMPORARY_PREFIX "XXXXXX", NULL);

	if (!gs_folder_create(folder, error))
		return NULL;

	int fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, gs_mode_for_group(mode));

	if (fd < 0) {
		gs_fail_errno(error, "cannot create %s", path);
		return NULL;
	}
	GsNewFile *file = g_new(GsNewFile, 1);

	*file = (GsNewFile){ .path = g_strdup(path),
			     .temporary_path = g_steal_pointer(&temporary),
			     .fd = fd };
	return file;
}

bool gs_new_file_write_at(GsNewFile *file, uint64_t offset, const void *data, size_t len,
			  GError **error)
{
	if (!gs_write_at(file->fd, file->path, offset, data, len, error))
		return false;
	/* Keeps the disk busy while we compute, so that the final fsync has little to wait for. */
	file->unflushed += len;
	if (file->unflushed >= WRITEBACK_STEP) {
		sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
		file->unflushed = 0;
	}
	return true;
}

bool gs_new_file_commit(GsNewFile *file, uint64_t size, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(file->path);

	if (ftruncate(file->fd, size) < 0 || fsync(file->fd) < 0 ||
	    rename(file->temporary_path, file->path) < 0)
		return gs_fail_errno(error, "cannot write %s", file->path);
	file->committed = true;
	return gs_folder_sync(folder, error);
}

void gs_new_file_free(GsNewFile *file)
{
	if (!file)
		return;
	close(file->fd);
	if (!file->committed)
		unlink(file->temporary_path);
	g_free(file->temporary_path);
	g_free(file->path);
	g_free(file);
}

typedef struct {
	GsSink sink;
	GsNewFile *file;
	uint64_t size;
} FileSink;

GS_MUST_CHECK static bool sink_write(GsSink *sink, const void *data, size_t len, GError **error)
{
	FileSink *self = (FileSink *)sink;

	/*
	 * The file is not read soon, and reusing its cache pages costs less than taking new ones.
	 */
	if (self->size / RELEASE_STEP != (self->size + len) / RELEASE_STEP)
		posix_fadvise(self->file->fd, 0, 0, POSIX_FADV_DONTNEED);
	self->size += len;
	return gs_new_file_write_at(self->file, self->size - len, data, len, error);
}

GS_MUST_CHECK static bool sink_finish(GsSink *sink, GError **error)
{
	FileSink *self = (FileSink *)sink;

	return gs_new_file_commit(self->file, self->size, error);
}

static void sink_free(GsSink *sink)
{
	gs_new_file_free(((FileSink *)sink)->file);
	g_free(sink);
}

GsSink *gs_sink_new_atomic_file(const char *path, GError **error)
{
	GsNewFile *file = gs_new_file_open(path, 0644, error);

	if (!file)
		return NULL;

	FileSink *self = g_new(FileSink, 1);

	*self = (FileSink){ { sink_write, sink_finish, sink_free }, file, 0 };
	return &self->sink;
}

bool gs_file_write(const char *path, const void *data, size_t len, GError **error)
{
	g_autoptr(GsSink) out = gs_sink_new_atomic_file(path, error);

	if (!out)
		return false;
	return gs_sink_write(out, data, len, error) && gs_sink_finish(out, error);
}

GBytes *gs_file_read(const char *path, size_t limit, GError **error)
{
	g_autoptr(GsSource) source = gs_source_new_file(path, 0, error);

	if (!source)
		return NULL;

	g_autofree char *data = g_malloc(limit + 1);
	ssize_t len = gs_source_read_full(source, data, limit + 1, error);

	if (len < 0)
		return NULL;
	if ((size_t)len > limit) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "%s is larger than %zu KiB", path, limit >> 10);
		return NULL;
	}
	return g_bytes_new(data, len);
}

bool gs_folder_create(const char *path, GError **error)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return true;

	g_autofree char *parent = g_path_get_dirname(path);

	if (!gs_folder_create(parent, error))
		return false;
	if (mkdir(path, 0775) == 0)
		return gs_folder_sync(parent, error);
	/* Another thread may have created it first. */
	if (errno == EEXIST && g_file_test(path, G_FILE_TEST_IS_DIR))
		return true;
	return gs_fail_errno(error, "cannot create the folder %s", path);
}

bool gs_folder_sync(const char *path, GError **error)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool synced = (fd >= 0 && fsync(fd) == 0) || gs_fail_errno(error, "cannot sync %s", path);

	if (fd >= 0)
		close(fd);
	return synced;
}

GPtrArray *gs_folder_list(const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GDir) folder = g_dir_open(path, 0, &failure);

	if (!folder && !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	GPtrArray *names = gs_array_new(g_free);

	for (const char *name; folder && (name = g_dir_read_name(folder));)
		g_ptr_array_add(names, g_strdup(name));
	gs_array_sort(names, (GCompareFunc)strcmp);
	return names;
}

static int remove_visited(const char *path, const struct stat *status G_GNUC_UNUSED,
			  int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
	return remove(path);
}

bool gs_path_remove(const char *path, GError **error)
{
	if (nftw(path, remove_visited, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
		return gs_fail_errno(error, "cannot remove %s", path);
	return true;
}
