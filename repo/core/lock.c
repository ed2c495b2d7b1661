#include "repo/core/lock.h"

#include "builder/base/file.h"
#include "repo/core/layout.h"
#include "repo/core/owner.h"
#include "repo/core/transaction.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY_START "inode "

enum {
	LONGEST_MEMORY = 128
};

struct GsLock {
	char *folder;
	char *path;
	GsProgress *progress;
	int fd;
	bool is_exclusive;
	bool created_folder;
};

/* A command that fails to create a repository removes the lock file, which another may await. */
static bool is_same_file(int fd, const char *path)
{
	struct stat held, named;

	return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

GS_MUST_CHECK static bool wait_for(GsLock *lock, GsAccess access, GError **error)
{
	bool exclusive = access != GS_ACCESS_READ;
	int operation = exclusive ? LOCK_EX : LOCK_SH;

	lock->is_exclusive = exclusive;
	do {
		if (lock->fd >= 0)
			close(lock->fd);
		lock->fd = -1;
		if (access == GS_ACCESS_CREATE && !g_file_test(lock->folder, G_FILE_TEST_EXISTS)) {
			if (!gs_folder_create(lock->folder, error))
				return false;
			lock->created_folder = true;
		}
		lock->fd = open(lock->path, (exclusive ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC,
				0664);
		/* A reader creates nothing, and without a lock file no writer is at work. */
		if (lock->fd < 0)
			return (!exclusive && errno == ENOENT) ||
			       gs_fail_errno(error, "cannot open %s", lock->path);
		if (flock(lock->fd, operation | LOCK_NB) == 0)
			continue;
		if (errno == EWOULDBLOCK)
			gs_progress_notice(lock->progress,
					   "waiting for another gpu-stack that is using %s",
					   lock->folder);
		if (flock(lock->fd, operation) < 0)
			return gs_fail_errno(error, "cannot lock %s", lock->path);
	} while (!is_same_file(lock->fd, lock->path));
	return true;
}

GS_MUST_CHECK static bool check_folder(const char *folder, GsAccess access, GError **error)
{
	if (gs_layout_is_repository(folder))
		return true;
	if (access != GS_ACCESS_CREATE)
		return gs_layout_fail_missing(folder, error);
	if (gs_layout_check_unused(folder, error))
		return true;
	/* Another command may have made its first commit meanwhile. */
	if (!gs_layout_is_repository(folder))
		return false;
	g_clear_error(error);
	return true;
}

GS_MUST_CHECK static bool lock_to_write(GsLock *lock, GsAccess access, GError **error)
{
	return gs_owner_adopt(lock->folder, error) &&
	       gs_owner_check_writable(lock->folder, error) && wait_for(lock, access, error) &&
	       gs_transaction_recover(lock->folder, error);
}

GS_MUST_CHECK static bool lock_to_read(GsLock *lock, GError **error)
{
	if (!wait_for(lock, GS_ACCESS_READ, error))
		return false;
	if (!gs_transaction_is_unfinished(lock->folder))
		return true;
	if (gs_owner_is_suited(lock->folder) && gs_owner_check_writable(lock->folder, NULL))
		return lock_to_write(lock, GS_ACCESS_WRITE, error);
	gs_progress_notice(lock->progress,
			   "the last change to %s was interrupted; clients may not see it "
			   "until a user who may write there runs gpu-stack",
			   lock->folder);
	return true;
}

GsLock *gs_lock_take(const char *folder, GsAccess access, GsProgress *progress, GError **error)
{
	g_autoptr(GsLock) lock = g_new(GsLock, 1);

	*lock = (GsLock){ .folder = g_strdup(folder),
			  .path = g_build_filename(folder, "lock", NULL),
			  .progress = progress,
			  .fd = -1 };
	if (!check_folder(folder, access, error) ||
	    !(access == GS_ACCESS_READ ? lock_to_read(lock, error)
				       : lock_to_write(lock, access, error)))
		return NULL;
	return g_steal_pointer(&lock);
}

int64_t gs_lock_touch(GsLock *lock)
{
	struct stat status;

	if (!lock->is_exclusive || futimens(lock->fd, NULL) < 0 || fstat(lock->fd, &status) < 0)
		return 0;
	return status.st_mtime;
}

/* No copy of a file has the same inode number and time of birth. A move keeps both. */
static char *describe(const GsLock *lock, unsigned serial)
{
	struct statx status = { 0 };

	statx(lock->fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
	return g_strdup_printf(MEMORY_START "%llu born %lld.%u serial %u\n", status.stx_ino,
			       status.stx_btime.tv_sec, status.stx_btime.tv_nsec, serial);
}

/* The lock file is written in place, since others may be waiting for it. Losing it is harmless. */
void gs_lock_remember(GsLock *lock, unsigned serial)
{
	g_autofree char *text = describe(lock, serial);

	gs_ignore_failure(pwrite(lock->fd, text, strlen(text), 0) >= 0 &&
			  ftruncate(lock->fd, strlen(text)) == 0);
}

bool gs_lock_suggests_restore(const GsLock *lock, unsigned serial)
{
	g_autofree char *expected = describe(lock, serial);
	size_t identity = strrchr(expected, ' ') - expected;
	char text[LONGEST_MEMORY] = "";

	if (pread(lock->fd, text, sizeof text - 1, 0) < 0 || !g_str_has_prefix(text, MEMORY_START))
		return false;
	/* A lower serial is from a command that was killed after its commit. */
	return strncmp(text, expected, identity) != 0 ||
	       strtoul(text + identity, NULL, 10) > serial;
}

void gs_lock_free(GsLock *lock)
{
	if (!lock)
		return;
	if (lock->fd >= 0) {
		if (!gs_layout_is_repository(lock->folder)) {
			unlink(lock->path);
			if (lock->created_folder)
				rmdir(lock->folder);
		}
		close(lock->fd);
	}
	g_free(lock->path);
	g_free(lock->folder);
	g_free(lock);
}
