/* Gathers the facts about the driver that is on the host, whoever put it there. */
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/facts/driver-steps.h"
#include "builder/doctor/facts/foreign.h"
#include "builder/doctor/facts/owners.h"

/* A stub is no driver, and a toolkit's compat folder differs from the driver on purpose. */
static bool belongs_to_toolkit(const char *path)
{
	return doctor_contains(path, "/stubs/") || doctor_is_in_compat_folder(path);
}

/* `compat` is the path of a compat library that wins, or NULL. */
static const char *driver_library(const DoctorHost *host, const char *soname, const char *compat)
{
	const DoctorLibrary *library = doctor_host_library(host, soname);

	if (!library)
		return NULL;
	if (library->real_path && !belongs_to_toolkit(library->real_path) &&
	    !doctor_equal(library->real_path, compat))
		return library->real_path;
	doctor_foreach (path, library->hidden)
		if (!belongs_to_toolkit(*path))
			return *path;
	return NULL;
}

static void gather_loaded(DoctorHost *host)
{
	const char *banner = doctor_read_line(host->root, "/proc/driver/nvidia/version");

	/* Under a chroot, /proc tells of the system outside. */
	if (host->system.place == DOCTOR_CHROOT)
		return;
	if (banner)
		host->driver.module = host->driver.loaded_module =
			doctor_contains(banner, "Open Kernel") ? DOCTOR_OPEN : DOCTOR_PROPRIETARY;
	else
		banner = doctor_read_line(host->root, "/sys/module/nvidia/version");
	host->driver.loaded = doctor_version_find(banner);
}

static void gather_runfile(DoctorHost *host)
{
	DoctorDriverState *driver = &host->driver;
	/* Only root can read the log, whose first line is like "1.0-36727 (367.27)". */
	const char *log = doctor_read_line(host->root, "/var/lib/nvidia/log");

	driver->uninstaller =
		doctor_first_file(host, "/usr/bin/nvidia-uninstall /usr/bin/nvidia-installer");
	if (!driver->uninstaller && !log)
		return;
	driver->origin = DOCTOR_FROM_RUNFILE;
	driver->runfile_version = doctor_version_find(log ? strchr(log, '(') : NULL);
	if (!driver->runfile_version)
		driver->runfile_version = driver->libcuda;
}

static bool is_ours(const DoctorHost *host)
{
	return host->installed.drivers.count ||
	       doctor_first_file(host, DOCTOR_INSTALLED_FOLDER "/gpu-stack-driver-*") ||
	       doctor_contains(doctor_read(host->root, "/usr/lib/nvidia/alternate-install-present"),
			       "gpu-stack");
}

static void add_if_core(DoctorHost *host, const char *name)
{
	if (doctor_foreign_role(name, "") == DOCTOR_DRIVER_CORE)
		doctor_push_once(&host->driver.other_packages, name);
}

/* Asking rpm, or reading every list of dpkg, is slow, so it waits for a sign of another driver. */
static void gather_library_packages(DoctorHost *host, DoctorStrings libraries)
{
	const char *names = NULL;

	if (host->system.manager != DOCTOR_APT && !*host->root)
		doctor_ignore_failure(doctor_run(
			DOCTOR_ARGV("rpm", "-qa", "--qf", "%{NAME}\n", "*nvidia*"), &names));
	doctor_foreach (name, doctor_words(names))
		add_if_core(host, *name);
	if (host->driver.other_packages.count)
		return;
	doctor_foreach (owner, doctor_path_owners(host, libraries))
		if (*owner)
			doctor_push_once(&host->driver.other_packages, *owner);
}

/* GKE puts its folder in ld.so.conf, so the loader may find that driver and no other. */
static bool is_only_managed(const DoctorHost *host, DoctorStrings libraries)
{
	const DoctorManagedDriver *managed = &host->driver.managed;

	if (!managed->folder || host->driver.other_packages.count)
		return false;
	doctor_foreach (path, libraries)
		if (!doctor_after(*path, doctor_resolve(host->root, managed->folder)))
			return false;
	return true;
}

static void gather_origin(DoctorHost *host, DoctorStrings libraries)
{
	DoctorDriverState *driver = &host->driver;
	DoctorPlace place = host->system.place;

	doctor_foreach (package, host->system.packages)
		add_if_core(host, package->name);
	gather_runfile(host);
	if (driver->origin)
		return;
	if (is_ours(host))
		driver->origin = DOCTOR_FROM_GPU_STACK;
	else if (place == DOCTOR_WSL || (place == DOCTOR_CONTAINER && libraries.count) ||
		 is_only_managed(host, libraries))
		driver->origin = DOCTOR_FROM_OUTSIDE;
	else if (libraries.count || driver->other_packages.count)
		driver->origin = DOCTOR_FROM_OTHERS;
	if (driver->origin == DOCTOR_FROM_OTHERS)
		gather_library_packages(host, libraries);
}

static void gather_version(DoctorHost *host)
{
	const DoctorKernel *next = host->kernels.next;
	DoctorDriverState *driver = &host->driver;

	driver->version = driver->libcuda ? driver->libcuda : driver->libnvml;
	if (driver->origin == DOCTOR_FROM_RUNFILE && driver->runfile_version)
		driver->version = driver->runfile_version;
	/* WSL's libraries are named libcuda.so.1.1, whatever Windows runs. */
	if (driver->windows.is_below)
		driver->version = driver->windows.version;
	else if (doctor_after(driver->version, "1."))
		driver->version = NULL;
	if (doctor_driver_is_managed(host))
		driver->version = driver->managed.version;
	if (driver->origin == DOCTOR_FROM_OUTSIDE && driver->loaded)
		driver->version = driver->loaded;
	if (driver->origin && driver->origin != DOCTOR_FROM_OUTSIDE && next &&
	    next->module_flavour && !doctor_driver_runs_now(host))
		driver->module = next->module_flavour;
	if (driver->origin != DOCTOR_FROM_GPU_STACK)
		return;
	/* While rpm switches branches, the old and the new are both on record. */
	doctor_foreach (installed, host->installed.drivers) {
		if (host->installed.drivers.count == 1 ||
		    doctor_equal(installed->version, driver->libcuda)) {
			driver->version = installed->version;
			driver->module = installed->module;
		}
	}
	doctor_foreach (prebuilt, host->installed.prebuilt)
		driver->prebuilt |= doctor_same_release(*prebuilt, doctor_host_driver(host));
}

static void read_xorg_conf(DoctorHost *host, const char *path)
{
	bool in_device = false;
	int number = 0;

	doctor_foreach (line, doctor_lines(doctor_read(host->root, path))) {
		DoctorStrings words = doctor_split(doctor_without_comment(*line), " \t\"");

		number++;
		if (words.count < 2)
			continue;
		/* An OutputClass applies only when its driver is there, so it breaks nothing. */
		if (strcasecmp(words.items[0], "Section") == 0)
			in_device = strcasecmp(words.items[1], "Device") == 0;
		else if (in_device && strcasecmp(words.items[0], "Driver") == 0)
			doctor_push(&host->driver.xorg_devices,
				    (DoctorXorgDevice){ words.items[1], path, number });
	}
}

static void gather_graphics(DoctorHost *host)
{
	DoctorDriverState *driver = &host->driver;
	const char *gl_files = doctor_format(
		"/usr/lib*/xorg/modules/extensions/libglx.so %s/libGL.so.1 /usr/lib64/libGL.so.1",
		doctor_multiarch_folder(host));

	driver->has_x_server = doctor_first_file(host, "/usr/bin/Xorg /usr/lib/xorg/Xorg");
	driver->has_32_bit_libraries = doctor_first_file(
		host, "/usr/lib/i386-linux-gnu/libcuda.so.1 "
		      "/usr/lib/i386-linux-gnu/libGLX_nvidia.so.0 /usr/lib/libGLX_nvidia.so.0");
	driver->has_x_driver =
		doctor_first_file(host, "/usr/lib*/xorg/modules/drivers/nvidia_drv.so " //
				  DOCTOR_INSTALLED_FOLDER "/gpu-stack-driver-*-graphics") ||
		doctor_host_package(host, "gpu-stack-driver-*-graphics");
	doctor_foreach (path, doctor_find_files(host, gl_files))
		if (doctor_equal(doctor_library_version(host, *path), driver->version))
			driver->displaced_gl = *path;
	doctor_foreach (path,
			doctor_find_files(host, "/etc/X11/xorg.conf /etc/X11/xorg.conf.d/*.conf"))
		read_xorg_conf(host, *path);
}

void doctor_gather_driver(DoctorHost *host)
{
	gather_loaded(host);
	doctor_gather_outside(host);

	const char *compat = doctor_gather_compat_library(host);
	const char *libcuda = driver_library(host, "libcuda.so.1", compat);
	const char *libnvml = driver_library(host, "libnvidia-ml.so.1", NULL);
	DoctorStrings libraries = { 0 };

	if (libcuda)
		doctor_push(&libraries, libcuda);
	if (libnvml)
		doctor_push(&libraries, libnvml);
	host->driver.libcuda = doctor_library_version(host, libcuda);
	host->driver.libnvml = doctor_library_version(host, libnvml);
	gather_origin(host, libraries);
	gather_version(host);
	gather_graphics(host);
}
