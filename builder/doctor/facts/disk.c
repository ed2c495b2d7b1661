#include "builder/doctor/facts/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"

typedef struct {
	const char *type, *source;
} Mount;

/* Returns the mount that holds `name`, which has no links in it. */
static Mount find_mount(const char *name)
{
	enum {
		MOUNT_POINT = 4
	};
	Mount mount = { 0 };
	size_t longest = 0;

	doctor_foreach (line, doctor_lines(doctor_read("", "/proc/self/mountinfo"))) {
		DoctorStrings fields = doctor_words(*line);
		DoctorStrings last = doctor_words(strstr(*line, " - "));

		if (fields.count <= MOUNT_POINT || last.count < 3)
			continue;

		const char *point = fields.items[MOUNT_POINT];

		if (doctor_path_within(name, point) && strlen(point) >= longest) {
			longest = strlen(point);
			mount = (Mount){ last.items[1], last.items[2] };
		}
	}
	return mount;
}

/* Each subvolume of btrfs has a device number of its own, but they share their free space. */
static const char *space_id(Mount mount, const struct stat *status)
{
	if (doctor_equal(mount.type, "btrfs"))
		return mount.source;
	return doctor_format("%llu", (unsigned long long)status->st_dev);
}

/* An append-only folder counts, because package managers rename their files into place. */
static bool is_immutable(const char *name)
{
	int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* Most file systems write an int, but FUSE may write the long that the request names. */
	long flags = 0;

	if (folder < 0)
		return false;
	if (ioctl(folder, FS_IOC_GETFLAGS, &flags) != 0)
		flags = 0;
	close(folder);
	return flags & (FS_IMMUTABLE_FL | FS_APPEND_FL);
}

static DoctorAccess find_access(const char *name, const struct statvfs *space)
{
	if (space->f_flag & ST_RDONLY)
		return DOCTOR_READ_ONLY;
	if (is_immutable(name))
		return DOCTOR_IMMUTABLE;
	/* What another user may not do says nothing about root, who will install. */
	if (geteuid() != 0 || access(name, W_OK | X_OK) == 0)
		return DOCTOR_WRITABLE;
	if (errno == EROFS)
		return DOCTOR_READ_ONLY;
	return errno == EACCES || errno == EPERM ? DOCTOR_ROOT_DENIED : DOCTOR_WRITABLE;
}

static long long product(unsigned long long count, unsigned long long size)
{
	return size && count > LLONG_MAX / size ? LLONG_MAX : (long long)(count * size);
}

/* Whether the link leads nowhere, rather than to a place that this user may not see. */
static bool dangles(const DoctorHost *host, const char *path)
{
	return doctor_read_link(host->root, path) && !doctor_resolve(host->root, path) &&
	       errno != EACCES;
}

DoctorDisk doctor_disk_at(const DoctorHost *host, const char *path)
{
	DoctorDisk disk = { .free_bytes = -1, .free_inodes = -1 };
	struct stat status;
	struct statvfs space;

	while (!(disk.folder = doctor_resolve(host->root, path))) {
		if (dangles(host, path))
			disk.access = DOCTOR_DANGLING_LINK;
		if (disk.access || doctor_equal(path, "/")) {
			disk.folder = path;
			return disk;
		}
		path = doctor_folder_name(path);
	}

	const char *name = doctor_format("%s%s", host->root, disk.folder);

	if (stat(name, &status) != 0 || statvfs(name, &space) != 0)
		return disk;
	disk.access = S_ISDIR(status.st_mode) ? find_access(name, &space) : DOCTOR_NOT_A_FOLDER;
	disk.id = space_id(find_mount(name), &status);
	if (space.f_blocks)
		disk.free_bytes = product(space.f_bavail, space.f_frsize);
	if (space.f_files)
		disk.free_inodes = product(space.f_favail, 1);
	return disk;
}
