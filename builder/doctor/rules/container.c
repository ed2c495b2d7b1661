/* Judges whether a container has the libraries and the cards that its host's driver needs. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/outside.h"

bool doctor_container_has_gpu_access(const DoctorHost *host)
{
	const DoctorContainer *container = &host->driver.container;

	return host->system.has_mounted_libcuda || container->has_control_node ||
	       container->card_nodes;
}

static void report_no_libcuda(DoctorReport *report, DoctorLevel level)
{
	const DoctorDriverState *driver = &report->host->driver;

	if (driver->unreached_libcuda)
		doctor_add_finding(
			report, "driver-incomplete", level,
			doctor_format("The loader does not find %s.", driver->unreached_libcuda),
			doctor_format(
				"Add that folder, as root:\nldconfig %s",
				doctor_shell_word(doctor_folder_name(driver->unreached_libcuda))));
	else if (doctor_host_library(report->host, "libnvidia-ml.so.1"))
		doctor_add_finding(report, "driver-incomplete", level,
				   "This container has libnvidia-ml and no libcuda, so nvidia-smi "
				   "works and CUDA does not.",
				   "Start it with NVIDIA_DRIVER_CAPABILITIES=compute,utility.");
	else
		doctor_add_finding(report, "driver-incomplete", level,
				   "This container has a GPU's device nodes, and none of the "
				   "driver's libraries.",
				   "Start it with --device nvidia.com/gpu=all, docker's "
				   "--gpus all or apptainer's --nv.");
}

static bool is_empty(const DoctorHost *host, const DoctorLibrary *library)
{
	doctor_foreach (file, host->integrity.libraries)
		if (doctor_equal(file->real_path, library->real_path))
			return file->state == DOCTOR_LIBRARY_EMPTY;
	return false;
}

/* The runtime's mount points stay behind as empty files in an image saved from a container. */
static void check_library(DoctorReport *report, const char *soname, const char *version,
			  DoctorLevel level)
{
	const DoctorHost *host = report->host;
	const DoctorLibrary *library = doctor_host_library(host, soname);
	const char *loaded = host->driver.loaded;

	if (!library || !library->real_path || doctor_equal(version, loaded) ||
	    doctor_contains(library->real_path, "/stubs/"))
		return;
	if (is_empty(host, library))
		doctor_add_finding(
			report, "driver-incomplete", level,
			doctor_format("%s is an empty file, left from a run on another host.",
				      library->real_path),
			doctor_format(
				"Delete it from the image, or here as root:\nrm %s && ldconfig",
				doctor_shell_word(library->real_path)));
	else if (version && loaded)
		doctor_add_finding(
			report, "driver-mismatch", level,
			doctor_format("Programs load %s, and the host's module is %s.",
				      library->real_path, loaded),
			"If the image has a driver of its own, take that out. Otherwise check the "
			"host, and start the container again.");
}

static void check_nodes(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorContainer *container = &host->driver.container;

	if (host->driver.loaded)
		doctor_rule_device_nodes(report);
	if (container->has_control_node && !container->card_nodes)
		doctor_add_finding(
			report, "gpu-hidden", DOCTOR_REFUSE,
			"This container has the driver, and no card's device node.",
			"Start it with a card: see NVIDIA_VISIBLE_DEVICES, docker's --gpus "
			"or the pod's nvidia.com/gpu limit.");
	if (container->withheld.count)
		doctor_add_finding(report, "gpu-hidden", DOCTOR_INFO,
				   doctor_format("The host's other cards are not given to this "
						 "container, and are left out: %s.",
						 doctor_join(container->withheld, ", ")),
				   "");
}

static void check_own_driver(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorDriverState *driver = &host->driver;

	if (!host->system.has_mounted_libcuda && doctor_equal(driver->libcuda, driver->loaded) &&
	    (driver->origin != DOCTOR_FROM_OUTSIDE || driver->other_packages.count))
		doctor_add_finding(report, "driver-shadowed", DOCTOR_INFO,
				   doctor_format("This container has a driver of its own, which "
						 "works only while the host stays on %s.",
						 driver->loaded),
				   "To follow the host, take it out and use NVIDIA's container "
				   "toolkit.");
}

void doctor_rule_container(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorDriverState *driver = &host->driver;
	bool has_access = doctor_container_has_gpu_access(host);
	/* Without a GPU this may be the build of an image for another host. */
	DoctorLevel level = has_access ? DOCTOR_REFUSE : DOCTOR_WARN;

	if (!driver->loaded && !driver->container.has_control_node) {
		doctor_add_finding(report, "driver-not-loaded",
				   has_access ? DOCTOR_REFUSE : DOCTOR_INFO,
				   "This container has a driver's libraries, but its host has no "
				   "NVIDIA module loaded, so no GPU can be used here.",
				   "To use one, check the host, and start the container again.");
		return;
	}
	if (!doctor_host_library(host, "libcuda.so.1"))
		report_no_libcuda(report, level);
	else if (!driver->compat.wins)
		check_library(report, "libcuda.so.1", driver->libcuda, level);
	check_library(report, "libnvidia-ml.so.1", driver->libnvml, level);
	check_own_driver(report);
	if (has_access)
		check_nodes(report);
}
