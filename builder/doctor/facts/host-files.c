#include "builder/doctor/facts/host-files.h"

#include <elf.h>
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"

DoctorStrings doctor_find_files(const DoctorHost *host, const char *patterns)
{
	DoctorStrings paths = { 0 };

	doctor_foreach (pattern, doctor_words(patterns))
		doctor_foreach (path, doctor_glob(host->root, *pattern))
			doctor_push(&paths, *path);
	return paths;
}

const char *doctor_first_file(const DoctorHost *host, const char *patterns)
{
	DoctorStrings paths = doctor_find_files(host, patterns);

	return paths.count ? paths.items[0] : NULL;
}

DoctorStrings doctor_find_in_gcc(const DoctorHost *host, const char *pattern)
{
	return doctor_glob(host->root,
			   doctor_format("/usr/lib*/gcc/%s-*linux*/%s",
					 doctor_host_architecture(host)->name, pattern));
}

time_t doctor_changed_at(const DoctorHost *host, const char *path)
{
	struct stat status;

	return path && doctor_stat(host->root, path, &status) ? status.st_mtime : 0;
}

time_t doctor_arrived_at(const DoctorHost *host, const char *path)
{
	struct stat status;

	if (!doctor_stat(host->root, path, &status))
		return 0;
	/* A package's file keeps the mtime of its build, and a copied root loses ctimes. */
	return *host->root ? status.st_mtime : status.st_ctime;
}

const char *doctor_library_version(const DoctorHost *host, const char *path)
{
	if (!path)
		return NULL;

	const char *real = doctor_resolve(host->root, path);

	if (!real)
		return NULL;
	return doctor_version_find(strstr(doctor_base_name(real), ".so."));
}

bool doctor_is_32_bit(const DoctorHost *host, const char *path)
{
	return doctor_after(doctor_read_bytes(host->root, path, EI_NIDENT, NULL), ELFMAG "\001");
}

bool doctor_unit_is_masked(const DoctorHost *host, const char *unit)
{
	return doctor_equal(
		doctor_read_link(host->root, doctor_format("/etc/systemd/system/%s", unit)),
		"/dev/null");
}

const char *doctor_without_comment(const char *line)
{
	const char *hash = strchr(line, '#');

	while (hash && hash != line && !strchr(" \t;", hash[-1]))
		hash = strchr(hash + 1, '#');
	return doctor_trim(hash ? doctor_copy(line, hash - line) : line);
}
