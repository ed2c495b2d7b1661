#include "builder/doctor/migrate/mounts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "builder/doctor/base/files.h"

/* Cluster file systems are many and new ones appear, so any other type counts as shared. */
#define LOCAL_TYPES                                                                                \
	"ext2 ext3 ext4 xfs btrfs zfs f2fs jfs reiserfs bcachefs nilfs2 ecryptfs tmpfs ramfs "     \
	"rootfs devtmpfs overlay overlayfs aufs fuse.fuse-overlayfs vfat exfat ntfs ntfs3 "        \
	"squashfs erofs iso9660 lxfs wslfs"

/* The kernel and exportfs write a blank in a path as \040. */
static const char *unescape(const char *text)
{
	char *plain = doctor_alloc(strlen(text) + 1), *end = plain;

	while (*text) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*end++ = (char)strtol(doctor_copy(text + 1, 3), NULL, 8);
			text += 4;
		} else {
			*end++ = *text++;
		}
	}
	return plain;
}

/* Adds the mounts below `prefix`, without it. Whoever names a root means to work on it. */
static void add_mountinfo(DoctorMountTable *table, const char *text, const char *prefix)
{
	doctor_foreach (line, doctor_lines(text)) {
		DoctorStrings words = doctor_words(*line);
		DoctorStrings tail = doctor_words(strstr(*line, " - "));

		if (words.count < 5 || tail.count < 2)
			continue;

		const char *point = doctor_after(unescape(words.items[4]), prefix);
		/* A btrfs subvolume looks like a bind mount, and SUSE makes /usr/local one. */
		bool is_bound =
			!doctor_equal(words.items[3], "/") && !doctor_equal(tail.items[1], "btrfs");

		if (point && *point == '/')
			doctor_push(table, (DoctorMount){ point, tail.items[1], is_bound });
	}
}

static void add_recorded_mounts(DoctorMounts *mounts)
{
	doctor_foreach (line, doctor_lines(doctor_read(mounts->root, "/proc/mounts"))) {
		DoctorStrings words = doctor_words(*line);

		if (words.count >= 3 && *words.items[1] == '/')
			doctor_push(&mounts->recorded, (DoctorMount){ unescape(words.items[1]),
								      words.items[2], false });
	}
	add_mountinfo(&mounts->recorded, doctor_read(mounts->root, "/proc/self/mountinfo"), "");
}

static void add_exports(DoctorMounts *mounts, const char *file)
{
	doctor_foreach (each, doctor_lines(doctor_read(mounts->root, file))) {
		const char *line = doctor_trim(*each);
		DoctorStrings words = doctor_split(line, *line == '"' ? "\"" : " \t");

		if (!words.count || *words.items[0] != '/')
			continue;

		const char *folder = doctor_resolve(mounts->root, unescape(words.items[0]));

		if (folder)
			doctor_push_once(&mounts->exports, folder);
	}
}

static void add_links(DoctorMounts *mounts, const char *pattern)
{
	doctor_foreach (path, doctor_glob(mounts->root, pattern)) {
		const char *real = doctor_resolve(mounts->root, *path);

		if (real && doctor_read_link(mounts->root, *path) &&
		    !doctor_path_within(real, "/usr") && !doctor_equal(real, "/"))
			doctor_push(&mounts->links, *path);
	}
}

DoctorMounts doctor_mounts_read(const char *root)
{
	DoctorMounts mounts = { .root = root };

	add_mountinfo(&mounts.actual, doctor_read("", "/proc/self/mountinfo"), root);
	if (*root)
		add_recorded_mounts(&mounts);
	add_exports(&mounts, "/etc/exports");
	add_exports(&mounts, "/var/lib/nfs/etab");
	doctor_foreach (file, doctor_glob(root, "/etc/exports.d/*.exports"))
		add_exports(&mounts, *file);
	doctor_foreach (pattern, doctor_words("/usr/local /usr/local/cuda* /usr/local/lib "
					      "/usr/local/lib64 /usr/local/include"))
		add_links(&mounts, *pattern);
	return mounts;
}

/* Of two mounts on one point, the later covers the earlier. */
static const DoctorMount *mount_of(DoctorMountTable table, const char *path)
{
	const DoctorMount *best = NULL;

	doctor_foreach (mount, table)
		if (doctor_path_within(path, mount->point) &&
		    (!best || strlen(mount->point) >= strlen(best->point)))
			best = mount;
	return best;
}

static const char *why_mount_is_shared(const DoctorMount *mount)
{
	if (!mount)
		return NULL;
	if (!doctor_has(doctor_words(LOCAL_TYPES), mount->type))
		return doctor_format("%s is a shared file system (%s)", mount->point, mount->type);
	if (mount->is_bound && doctor_path_within(mount->point, "/usr/local"))
		return doctor_format("%s is a bind mount, and may be shared", mount->point);
	return NULL;
}

const char *doctor_nearest_existing(const char *root, const char *path)
{
	const char *real;

	while (!(real = doctor_resolve(root, path)) && !doctor_equal(path, "/"))
		path = doctor_folder_name(path);
	return real ? real : "/";
}

/* In a chroot the table lacks the root's own mount, and without /proc there is no table. */
static const char *why_unlisted_is_shared(const char *path)
{
	static const struct {
		unsigned magic;
		const char *type;
	} types[] = {
		{ 0x6969, "nfs" },	  { 0xff534d42, "cifs" },   { 0xfe534d42, "smb3" },
		{ 0x00c36400, "ceph" },	  { 0x0bd00bd0, "lustre" }, { 0x47504653, "gpfs" },
		{ 0x19830326, "beegfs" }, { 0x65735546, "fuse" },   { 0x01021997, "9p" },
	};
	struct statfs status;

	if (statfs(doctor_nearest_existing("", doctor_folder_name(path)), &status) != 0)
		return NULL;
	for (size_t i = 0; i < DOCTOR_COUNT(types); i++)
		if ((unsigned)status.f_type == types[i].magic)
			return doctor_format("it is on a shared file system (%s)", types[i].type);
	return NULL;
}

const char *doctor_why_shared(const DoctorMounts *mounts, const char *path)
{
	const DoctorMount *actual = mount_of(mounts->actual, path);
	const char *why = why_mount_is_shared(mount_of(mounts->recorded, path));

	if (!why)
		why = actual || *mounts->root ? why_mount_is_shared(actual)
					      : why_unlisted_is_shared(path);
	if (why)
		return why;
	doctor_foreach (folder, mounts->exports)
		if (doctor_path_within(path, *folder) || doctor_path_within(*folder, path))
			return doctor_format("this host shares %s over NFS", *folder);
	doctor_foreach (link, mounts->links) {
		const char *real = doctor_resolve(mounts->root, *link);

		if (real && doctor_path_within(path, real))
			return doctor_format("%s is a link to %s, which may be shared", *link,
					     real);
	}
	return NULL;
}

const char *doctor_mount_inside(const DoctorMounts *mounts, const char *path)
{
	doctor_foreach (mount, mounts->actual)
		if (doctor_path_within(mount->point, path))
			return mount->point;
	doctor_foreach (mount, mounts->recorded)
		if (doctor_path_within(mount->point, path))
			return mount->point;
	return NULL;
}

bool doctor_can_rename(const DoctorMounts *mounts, const char *from, const char *to)
{
	enum {
		OVERLAY_MAGIC = 0x794c7630
	};
	const char *root = mounts->root;
	struct stat source, target;
	struct statfs system;

	from = doctor_nearest_existing(root, doctor_folder_name(from));
	to = doctor_nearest_existing(root, doctor_folder_name(to));
	/* An overlay copies what it moves out of a lower layer. */
	return doctor_stat(root, from, &source) && doctor_stat(root, to, &target) &&
	       source.st_dev == target.st_dev &&
	       mount_of(mounts->actual, from) == mount_of(mounts->actual, to) &&
	       statfs(doctor_format("%s%s", root, from), &system) == 0 &&
	       system.f_type != OVERLAY_MAGIC;
}
