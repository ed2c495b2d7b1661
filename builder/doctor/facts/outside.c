/* Gathers what a cluster, a container's host or Windows has lent to this system. */
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/facts/driver-steps.h"

#define LIBCUDA "/libcuda.so.[1-9][0-9][0-9].*"

static const struct {
	const char *folder, *owner;
} managed_drivers[] = {
	{ "/run/nvidia/driver", "the GPU Operator" },
	{ "/home/kubernetes/bin/nvidia", "GKE's driver installer" },
	{ "/var/lib/nvidia", "Container-Optimized OS" },
	{ "/opt/nvidia/current", "Flatcar's nvidia.service" },
	{ "/run/opengl-driver", "NixOS" },
};

/* An earlier release's files may have been left behind, so the loaded one's go first. */
static const char *find_libcuda(const DoctorHost *host, const char *folder)
{
	const char *found = NULL;

	doctor_foreach (below, doctor_words(doctor_format("%s /usr/lib64 /lib64 /lib",
							  doctor_multiarch_folder(host))))
		doctor_foreach (path, doctor_glob(host->root,
						  doctor_format("%s%s" LIBCUDA, folder, *below))) {
			const char *version = doctor_library_version(host, *path);

			if (version && (!found || doctor_equal(version, host->driver.loaded)))
				found = *path;
		}
	return found;
}

static bool lacks_node(const DoctorHost *host, const char *node)
{
	return doctor_is_folder(host->root, "/dev") && doctor_is_known_missing(host->root, node);
}

static void gather_managed(DoctorHost *host)
{
	for (size_t i = 0; i < DOCTOR_COUNT(managed_drivers); i++) {
		const char *folder = managed_drivers[i].folder;
		const char *real = doctor_resolve(host->root, folder);
		/* Where the host has the driver, the Operator's folder is empty or a link to /. */
		const char *libcuda =
			real && !doctor_equal(real, "/") ? find_libcuda(host, folder) : NULL;

		if (!libcuda)
			continue;
		host->driver.managed = (DoctorManagedDriver){
			.folder = folder,
			.owner = managed_drivers[i].owner,
			.libcuda = libcuda,
			.version = doctor_library_version(host, libcuda),
			.lacks_control_node =
				lacks_node(host, "/dev/nvidiactl") &&
				lacks_node(host, doctor_format("%s/dev/nvidiactl", folder)),
		};
		return;
	}
}

static void gather_container(DoctorHost *host)
{
	DoctorContainer *container = &host->driver.container;

	container->has_control_node = doctor_exists(host->root, "/dev/nvidiactl");
	container->card_nodes = doctor_glob(host->root, "/dev/nvidia[0-9]*").count;
}

static void gather_windows(DoctorHost *host)
{
	DoctorWindows *windows = &host->driver.windows;
	DoctorStrings versions = { 0 };

	windows->is_below = true;
	/* WSL 1 has no Linux kernel, and calls itself 4.4.0-19041-Microsoft. */
	windows->is_wsl_1 = doctor_ends_with(
		doctor_read_line(host->root, "/proc/sys/kernel/osrelease"), "-Microsoft");
	windows->lacks_device = lacks_node(host, "/dev/dxg");
	windows->has_libcuda = doctor_exists(host->root, DOCTOR_WSL_LIBRARIES "/libcuda.so.1");
	/* Only this library, which recent drivers have, is named after its release. */
	doctor_foreach (path,
			doctor_glob(host->root, DOCTOR_WSL_LIBRARIES "/libnvidia-gpucomp.so.*.*")) {
		const char *version = doctor_version_find(strstr(*path, ".so."));

		if (version)
			doctor_push(&versions, version);
	}
	doctor_version_sort(&versions);
	windows->version = versions.count ? versions.items[versions.count - 1] : NULL;
}

/* These are where packagers and GKE's pods keep it, and the system folders before ldconfig. */
static void gather_unreached_libcuda(DoctorHost *host)
{
	const char *multiarch = doctor_multiarch_folder(host);
	const char *folders =
		doctor_format("/usr/local/nvidia/lib64 %s %s/nvidia/* /usr/lib64 /usr/lib64/nvidia",
			      multiarch, multiarch);

	doctor_foreach (folder, doctor_words(folders))
		if (!host->driver.unreached_libcuda)
			host->driver.unreached_libcuda =
				doctor_first_file(host, doctor_format("%s" LIBCUDA, *folder));
}

void doctor_gather_outside(DoctorHost *host)
{
	DoctorPlace place = host->system.place;

	host->driver.visible_devices = getenv("CUDA_VISIBLE_DEVICES");
	if (place == DOCTOR_MACHINE)
		gather_managed(host);
	if (place == DOCTOR_CONTAINER)
		gather_container(host);
	if (place == DOCTOR_WSL ||
	    (place == DOCTOR_CONTAINER && doctor_exists(host->root, "/dev/dxg")))
		gather_windows(host);
	if (host->driver.loaded && !doctor_host_library(host, "libcuda.so.1"))
		gather_unreached_libcuda(host);
}
