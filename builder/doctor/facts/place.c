/* Finds whether the host is a booted machine, an image, a container or WSL. */
#include <string.h>

#include "builder/doctor/facts/gather.h"

#define MOUNTS "/proc/self/mountinfo"

static bool is_chroot(const DoctorHost *host, const char *release)
{
	struct stat own, of_init;

	if (!release)
		return true;
	if (!*host->root && stat("/", &own) == 0 && stat("/proc/1/root", &of_init) == 0 &&
	    (own.st_dev != of_init.st_dev || own.st_ino != of_init.st_ino))
		return true;
	return !doctor_is_folder(host->root, doctor_format("/lib/modules/%s", release)) &&
	       !doctor_first_file(host, "/run/systemd/system /run/udev");
}

/* A host may see its containers' mounts too, but below the container engine's folder. */
static bool has_mounted_libcuda(const DoctorHost *host)
{
	enum {
		MOUNT_POINT = 4
	};

	doctor_foreach (line, doctor_lines(doctor_read(host->root, MOUNTS))) {
		if (!doctor_contains(*line, "/libcuda.so."))
			continue;

		DoctorStrings fields = doctor_words(*line);
		const char *point = fields.count > MOUNT_POINT ? fields.items[MOUNT_POINT] : NULL;

		if (doctor_after(point, "/usr/") || doctor_after(point, "/lib"))
			return true;
	}
	return false;
}

/* A chroot on WSL sees the same kernel, but not its files. A kernel of one's own has any name. */
static bool is_wsl(const DoctorHost *host, const char *release)
{
	if (release && strcasestr(release, "microsoft"))
		return doctor_first_file(host, "/usr/lib/wsl /etc/wsl.conf /mnt/wsl /mnt/c");
	return doctor_exists(host->root, "/dev/dxg") &&
	       doctor_is_folder(host->root, DOCTOR_WSL_LIBRARIES);
}

static DoctorPlace find_place(const DoctorHost *host)
{
	const char *release = host->kernels.running_release;

	if (doctor_first_file(host, "/.dockerenv /run/.containerenv /.singularity.d "
				    "/var/run/secrets/kubernetes.io") ||
	    host->system.has_mounted_libcuda)
		return DOCTOR_CONTAINER;
	if (is_wsl(host, release))
		return DOCTOR_WSL;
	if (doctor_exists(host->root, "/run/systemd/container"))
		return DOCTOR_CONTAINER;
	if (!is_chroot(host, release))
		return DOCTOR_MACHINE;
	/* GKE's pods and sandboxes get the driver as one folder, and may bear no other mark. */
	return doctor_contains(doctor_read(host->root, MOUNTS), " /usr/local/nvidia ")
		       ? DOCTOR_CONTAINER
		       : DOCTOR_CHROOT;
}

void doctor_gather_place(DoctorHost *host)
{
	host->kernels.running_release = doctor_read_line(host->root, "/proc/sys/kernel/osrelease");
	host->system.has_mounted_libcuda = has_mounted_libcuda(host);
	host->system.place = find_place(host);
}
