/* Finds the forward-compatibility libcuda that programs would load, and what it says of itself. */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/facts/driver-steps.h"

#define BRANCHES_KEY "\"driver\":["

enum {
	MAX_SEGMENTS = 32,
	MAX_NOTE = 1024
};

/* NVIDIA's note is JSON, such as {"CUDA version":"12.9","driver":[535,550,570],...}. */
static DoctorStrings branches_in_note(int file, const Elf64_Phdr *segment)
{
	char note[MAX_NOTE + 1] = "";
	size_t size = segment->p_filesz < MAX_NOTE ? segment->p_filesz : MAX_NOTE;
	ssize_t length = pread(file, note, size, (off_t)segment->p_offset);
	const char *key =
		length > 0 ? memmem(note, length, BRANCHES_KEY, strlen(BRANCHES_KEY)) : NULL;
	const char *list = key ? key + strlen(BRANCHES_KEY) : "";

	return doctor_split(doctor_copy(list, strspn(list, "0123456789, ")), ", ");
}

static DoctorStrings branches_in_file(int file)
{
	DoctorStrings branches = { 0 };
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];

	if (pread(file, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS)
		return branches;

	ssize_t size = (ssize_t)(header.e_phnum * sizeof(segments[0]));

	if (pread(file, segments, size, (off_t)header.e_phoff) != size)
		return branches;
	for (size_t i = 0; i < header.e_phnum && !branches.count; i++)
		if (segments[i].p_type == PT_NOTE)
			branches = branches_in_note(file, &segments[i]);
	return branches;
}

/* The note is at the end of some 90 MB, so the file is not read whole. */
static DoctorStrings read_branches(const DoctorHost *host, const char *real_path)
{
	DoctorStrings branches = { 0 };
	struct stat status;

	if (!doctor_stat(host->root, real_path, &status) || !S_ISREG(status.st_mode))
		return branches;

	int file = open(doctor_format("%s%s", host->root, real_path), O_RDONLY | O_CLOEXEC);

	if (file >= 0) {
		branches = branches_in_file(file);
		close(file);
	}
	return branches;
}

static DoctorCompatLibrary describe(const DoctorHost *host, const char *real_path, bool wins)
{
	return (DoctorCompatLibrary){ .folder = doctor_folder_name(real_path),
				      .version = doctor_library_version(host, real_path),
				      .wins = wins,
				      .branches = read_branches(host, real_path) };
}

bool doctor_is_in_compat_folder(const char *path)
{
	return doctor_contains(path, "/compat/") || doctor_contains(path, "/cuda-compat");
}

/*
 * An administrator may unpack it anywhere, and the container runtime mounts an image's copy into
 * the system folder. NVML never comes with it, and so still matches the module.
 */
static bool is_moved_copy(const DoctorHost *host, const DoctorLibrary *libcuda)
{
	const DoctorLibrary *libnvml = doctor_host_library(host, "libnvidia-ml.so.1");
	const char *version = libcuda->version;
	const char *loaded = host->driver.loaded;

	if (!version || !loaded || !libnvml || doctor_equal(version, loaded) ||
	    !doctor_equal(libnvml->version, loaded))
		return false;
	if (host->system.place == DOCTOR_CONTAINER)
		return doctor_first_file(
			host, doctor_format(DOCTOR_DEFAULT_CUDA "*/compat/libcuda.so.%s", version));
	return libcuda->hidden.count && doctor_version_compare(version, loaded) > 0 &&
	       read_branches(host, libcuda->real_path).count;
}

/* A health check often runs without the login scripts that its users' jobs have. */
static void gather_from_profiles(DoctorHost *host)
{
	doctor_foreach (entry, host->paths.entries) {
		if (!entry->file || !entry->real_folder ||
		    !doctor_equal(entry->variable, "LD_LIBRARY_PATH"))
			continue;

		const char *path = doctor_format("%s/libcuda.so.1", entry->real_folder);
		const char *real =
			doctor_is_in_compat_folder(path) ? doctor_resolve(host->root, path) : NULL;

		if (real) {
			host->driver.compat = describe(host, real, false);
			host->driver.compat_entry = entry;
			return;
		}
	}
}

const char *doctor_gather_compat_library(DoctorHost *host)
{
	const DoctorLibrary *libcuda = doctor_host_library(host, "libcuda.so.1");

	if (!libcuda || !libcuda->real_path ||
	    !(doctor_is_in_compat_folder(libcuda->real_path) || is_moved_copy(host, libcuda))) {
		gather_from_profiles(host);
		return NULL;
	}
	host->driver.compat = describe(host, libcuda->real_path, true);
	host->driver.compat_entry = libcuda->entry;
	return libcuda->real_path;
}
