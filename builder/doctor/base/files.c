#include "builder/doctor/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"

enum {
	MAX_LINKS = 40,
	PAGE = 4096
};

const char *doctor_resolve(const char *root, const char *path)
{
	char done[PATH_MAX], target[PATH_MAX];
	size_t base = strlen(root), length = base;
	int links = 0;

	if (base >= sizeof(done))
		return NULL;
	strcpy(done, root);
	while (*(path += strspn(path, "/"))) {
		size_t name_length = strcspn(path, "/"), parent = length;
		const char *name = path;

		path += name_length;
		if (name_length <= 2 && strspn(name, ".") == name_length) {
			while (name_length == 2 && length > base && done[--length] != '/')
				continue;
			continue;
		}
		if (length + name_length + 2 > sizeof(done))
			return NULL;
		done[length++] = '/';
		memcpy(done + length, name, name_length);
		length += name_length;
		done[length] = '\0';

		ssize_t target_length = readlink(done, target, sizeof(target));

		if (target_length < 0 && errno == EINVAL)
			continue;
		if (target_length <= 0 || ++links > MAX_LINKS)
			return NULL;
		path = doctor_format("%.*s%s", (int)target_length, target, path);
		length = target[0] == '/' ? base : parent;
	}
	return length == base ? "/" : doctor_copy(done + base, length - base);
}

const char *doctor_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *doctor_folder_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash != path ? doctor_copy(path, slash - path) : "/";
}

bool doctor_path_within(const char *path, const char *folder)
{
	const char *rest = folder ? doctor_after(path, folder) : NULL;

	return rest && (!*rest || *rest == '/' || doctor_equal(folder, "/"));
}

const char *doctor_outside_path(const char *root, const char *path)
{
	if (!*root)
		return path;

	const char *folder = doctor_resolve(root, doctor_folder_name(path));

	/* libc answers "no such file" to an empty name. */
	return folder ? doctor_format("%s%s/%s", root, folder, doctor_base_name(path)) : "";
}

/* Does what doctor_outside_path() does, but also follows `path` itself if it is a link. */
static const char *outside_target(const char *root, const char *path)
{
	if (!*root)
		return path;

	const char *real = doctor_resolve(root, path);

	return real ? doctor_format("%s%s", root, real) : "";
}

bool doctor_stat(const char *root, const char *path, struct stat *status)
{
	return stat(outside_target(root, path), status) == 0;
}

bool doctor_exists(const char *root, const char *path)
{
	struct stat status;

	return doctor_stat(root, path, &status);
}

bool doctor_is_folder(const char *root, const char *path)
{
	struct stat status;

	return doctor_stat(root, path, &status) && S_ISDIR(status.st_mode);
}

bool doctor_is_known_missing(const char *root, const char *path)
{
	return !doctor_resolve(root, path) && errno == ENOENT;
}

const char *doctor_read_link(const char *root, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(doctor_outside_path(root, path), target, sizeof(target));

	return length > 0 ? doctor_copy(target, length) : NULL;
}

char *doctor_read_bytes(const char *root, const char *path, size_t limit, size_t *length)
{
	const char *name = outside_target(root, path);
	struct stat status;

	/* Opening a device or a pipe can block, or have effects. */
	if (stat(name, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;

	int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (file < 0)
		return NULL;

	/* Files in /proc and /sys do not know their size. */
	size_t capacity = (size_t)status.st_size < limit ? (size_t)status.st_size + 1 : limit;
	size_t used = 0;
	char *bytes = doctor_alloc(capacity + 1);
	ssize_t got;

	while ((got = read(file, bytes + used, capacity - used)) > 0) {
		used += got;
		if (used == capacity && capacity < limit) {
			capacity = capacity * 2 + PAGE < limit ? capacity * 2 + PAGE : limit;
			bytes = memcpy(doctor_alloc(capacity + 1), bytes, used);
		}
	}
	close(file);
	if (length)
		*length = used;
	return got < 0 ? NULL : bytes;
}

char *doctor_read(const char *root, const char *path)
{
	return doctor_read_bytes(root, path, DOCTOR_MAX_TEXT, NULL);
}

const char *doctor_read_line(const char *root, const char *path)
{
	DoctorStrings lines = doctor_lines(doctor_read_bytes(root, path, PAGE, NULL));
	const char *line = lines.count ? doctor_trim(lines.items[0]) : "";

	return *line ? line : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static DoctorStrings list_matching(const char *root, const char *path, const char *pattern)
{
	DoctorStrings names = { 0 };
	DIR *folder = opendir(outside_target(root, path));

	if (!folder)
		return names;
	for (struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name;

		if (!doctor_equal(name, ".") && !doctor_equal(name, "..") &&
		    (!pattern || fnmatch(pattern, name, FNM_PERIOD) == 0))
			doctor_push(&names, doctor_copy(name, strlen(name)));
	}
	closedir(folder);
	if (names.count)
		qsort(names.items, names.count, sizeof(*names.items), compare_names);
	return names;
}

DoctorStrings doctor_list(const char *root, const char *path)
{
	return list_matching(root, path, NULL);
}

DoctorStrings doctor_glob(const char *root, const char *pattern)
{
	enum {
		MAX_MATCHES = 4096
	};
	DoctorStrings paths = { 0 }, parts = doctor_split(pattern, "/");

	doctor_push(&paths, "");
	doctor_foreach (part, parts) {
		DoctorStrings deeper = { 0 };
		/* A missing folder need not be looked for, since nothing is found below it. */
		bool is_folder = part != &parts.items[parts.count - 1];

		doctor_foreach (folder, paths) {
			const char *path = doctor_format("%s/%s", *folder, *part);
			struct stat status;

			if (deeper.count > MAX_MATCHES)
				break;
			if (strpbrk(*part, "*?[")) {
				doctor_foreach (
					name, list_matching(root, doctor_folder_name(path), *part))
					doctor_push(&deeper,
						    doctor_format("%s/%s", *folder, *name));
			} else if (is_folder ||
				   lstat(doctor_outside_path(root, path), &status) == 0) {
				doctor_push(&deeper, path);
			}
		}
		paths = deeper;
	}
	return paths;
}

int doctor_make_folders(const char *root, const char *path)
{
	const char *folder = "";

	doctor_foreach (name, doctor_split(path, "/")) {
		folder = doctor_format("%s/%s", folder, *name);
		if (doctor_is_folder(root, folder))
			continue;

		const char *made = doctor_outside_path(root, folder);

		if (mkdir(made, 0755) != 0 || chmod(made, 0755) != 0)
			return -errno;
	}
	return 0;
}

int doctor_write_bytes(const char *root, const char *path, const void *bytes, size_t length,
		       mode_t mode)
{
	int result = doctor_make_folders(root, doctor_folder_name(path));

	if (result < 0)
		return result;

	const char *name = doctor_outside_path(root, path);
	char *temporary = doctor_format("%s.XXXXXX", name);
	int descriptor = mkostemp(temporary, O_CLOEXEC);

	if (descriptor < 0)
		return -errno;

	FILE *file = fdopen(descriptor, "w");

	if (!file)
		return -errno;
	if (fwrite(bytes, 1, length, file) != length || fflush(file) != 0 ||
	    fchmod(descriptor, mode) != 0 || fsync(descriptor) != 0 ||
	    rename(temporary, name) != 0) {
		result = -errno;
		unlink(temporary);
	}
	fclose(file);
	return result;
}

int doctor_write(const char *root, const char *path, const char *text, mode_t mode)
{
	return doctor_write_bytes(root, path, text, strlen(text), mode);
}

DoctorStrings doctor_walk(const char *root, const char *path)
{
	DoctorStrings paths = { 0 };

	for (size_t next = 0; path; path = next < paths.count ? paths.items[next++] : NULL)
		if (!doctor_read_link(root, path))
			doctor_foreach (name, doctor_list(root, path))
				doctor_push(&paths, doctor_format("%s/%s", path, *name));
	return paths;
}

int doctor_tree_remove(const char *name)
{
	struct stat status;

	if (lstat(name, &status) != 0)
		return 0;
	if (!S_ISDIR(status.st_mode))
		return unlink(name) == 0 ? 0 : -errno;
	/* Unlike a walk by name, rm cannot be led astray by a folder that turns into a link. */
	int result = doctor_run(DOCTOR_ARGV("rm", "-rf", "--one-file-system", "--", name), NULL);

	return result > 0 ? -EIO : result;
}

void doctor_delete(const char *name)
{
	doctor_ignore_failure(doctor_tree_remove(name));
}

const char *doctor_versioned_path(const char *root, const char *path)
{
	struct stat own, other;

	if (!doctor_ends_with(path, ".so.1") || !doctor_stat(root, path, &own))
		return path;

	const char *stem = doctor_copy(path, strlen(path) - 1);

	doctor_foreach (twin, doctor_glob(root, doctor_format("%s[0-9][0-9][0-9].*", stem)))
		if (doctor_stat(root, *twin, &other) && other.st_dev == own.st_dev &&
		    other.st_ino == own.st_ino)
			return *twin;
	return path;
}
