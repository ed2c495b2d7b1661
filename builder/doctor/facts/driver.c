/* Gathers the facts about the driver that is on the host, whoever put it there. */
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/facts/foreign.h"
#include "builder/doctor/facts/gather.h"
#include "builder/doctor/facts/owners.h"

/* A stub is no driver, and a toolkit's compat folder differs from the driver on purpose. */
static bool belongs_to_toolkit(const char *path)
{
	return doctor_contains(path, "/stubs/") || doctor_contains(path, "/compat/");
}

static const char *driver_library(const DoctorHost *host, const char *soname)
{
	const DoctorLibrary *library = doctor_host_library(host, soname);

	if (!library)
		return NULL;
	if (library->real_path && !belongs_to_toolkit(library->real_path))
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
	else if (place == DOCTOR_WSL || (place == DOCTOR_CONTAINER && libraries.count))
		driver->origin = DOCTOR_FROM_OUTSIDE;
	else if (libraries.count || driver->other_packages.count)
		driver->origin = DOCTOR_FROM_OTHERS;
	if (driver->origin == DOCTOR_FROM_OTHERS)
		gather_library_packages(host, libraries);
}

static void gather_version(DoctorHost *host)
{
	DoctorDriverState *driver = &host->driver;

	driver->version = driver->libcuda ? driver->libcuda : driver->libnvml;
	if (driver->origin == DOCTOR_FROM_RUNFILE && driver->runfile_version)
		driver->version = driver->runfile_version;
	/* WSL's libraries are named libcuda.so.1.1, whatever Windows runs. */
	if (host->system.place == DOCTOR_WSL || doctor_after(driver->version, "1."))
		driver->version = NULL;
	if (driver->origin == DOCTOR_FROM_OUTSIDE && driver->loaded)
		driver->version = driver->loaded;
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

static void gather_device_nodes(DoctorHost *host)
{
	struct stat node;

	doctor_foreach (path, doctor_glob(host->root, "/dev/nvidia*"))
		doctor_push(&host->driver.device_nodes, doctor_base_name(*path));
	if (!doctor_stat(host->root, "/dev/nvidia-uvm", &node) || !S_ISCHR(node.st_mode))
		return;
	doctor_foreach (line, doctor_lines(doctor_read(host->root, "/proc/devices")))
		if (doctor_ends_with(*line, " nvidia-uvm"))
			host->driver.uvm_node_is_stale =
				strtoul(*line, NULL, 10) != major(node.st_rdev);
}

static bool blacklists_nouveau(const char *text)
{
	doctor_foreach (line, doctor_lines(text))
		if (doctor_equal(doctor_join(doctor_words(doctor_without_comment(*line)), " "),
				 "blacklist nouveau"))
			return true;
	return false;
}

static void gather_blacklist(DoctorHost *host)
{
	DoctorDriverState *driver = &host->driver;
	struct stat status;

	doctor_foreach (path,
			doctor_find_files(host, "/etc/modprobe.d/*.conf /lib/modprobe.d/*.conf "
						"/usr/lib/modprobe.d/*.conf")) {
		if (!blacklists_nouveau(doctor_read(host->root, *path)) ||
		    !doctor_stat(host->root, *path, &status))
			continue;

		/* A package's file keeps the mtime of its build, and a copied root loses ctimes. */
		time_t arrived = *host->root ? status.st_mtime : status.st_ctime;

		if (!driver->nouveau_blacklist || arrived < driver->nouveau_blacklisted) {
			driver->nouveau_blacklist = *path;
			driver->nouveau_blacklisted = arrived;
		}
	}
}

/* Debian and early Ubuntu rename the modules, and Debian's files are links that leave with it. */
static void gather_foreign_options(DoctorHost *host)
{
	DoctorStrings passing = { 0 }, lasting = { 0 };

	doctor_foreach (path, doctor_find_files(host, "/etc/modprobe.d/*.conf")) {
		bool leaves =
			doctor_after(doctor_read_link(host->root, *path), "/etc/alternatives/");

		doctor_foreach (line, doctor_lines(doctor_read(host->root, *path))) {
			DoctorStrings words = doctor_words(doctor_without_comment(*line));

			if (words.count < 3 || !doctor_equal(words.items[0], "options"))
				continue;

			const char *name = doctor_join(doctor_split(words.items[1], "-_"), "-");
			const char *module = doctor_foreign_module(name);

			if (!module)
				continue;
			words.items[1] = module;
			doctor_push_once(leaves || !doctor_equal(name, module) ? &passing
									       : &lasting,
					 doctor_join(words, " "));
		}
	}
	doctor_foreach (line, passing)
		if (!doctor_has(lasting, *line))
			doctor_push(&host->driver.foreign_options, *line);
}

static void gather_fabric_manager(DoctorHost *host)
{
	static const char program[] = "/usr/bin/nv-fabricmanager";
	const DoctorPackage *package = doctor_host_package(host, "*fabricmanager*");
	const char *version_text = NULL;

	host->driver.has_fabric_manager = package || doctor_exists(host->root, program);
	if (package && !doctor_contains(package->name, "-dev")) {
		version_text = package->version;
	} else if (host->driver.has_fabric_manager && !*host->root) {
		/* A program that fails prints no version, which then stays unknown. */
		doctor_ignore_failure(doctor_run(DOCTOR_ARGV(program, "--version"), &version_text));
	} else if (host->driver.has_fabric_manager) {
		doctor_foreach (line,
				doctor_lines(doctor_read(host->root, "/var/log/fabricmanager.log")))
			if (doctor_contains(*line, "Fabric Manager version"))
				version_text = strstr(*line, "Fabric Manager version");
	}
	host->driver.fabric_manager = doctor_version_find(version_text);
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

	driver->has_x_server = doctor_first_file(host, "/usr/bin/Xorg /usr/lib/xorg/Xorg");
	driver->has_32_bit_libraries = doctor_first_file(
		host, "/usr/lib/i386-linux-gnu/libcuda.so.1 "
		      "/usr/lib/i386-linux-gnu/libGLX_nvidia.so.0 /usr/lib/libGLX_nvidia.so.0");
	driver->has_x_driver =
		doctor_first_file(host, "/usr/lib*/xorg/modules/drivers/nvidia_drv.so " //
				  DOCTOR_INSTALLED_FOLDER "/gpu-stack-driver-*-graphics") ||
		doctor_host_package(host, "gpu-stack-driver-*-graphics");
	doctor_foreach (path, doctor_find_files(host, "/usr/lib*/xorg/modules/extensions/libglx.so "
						      "/usr/lib/x86_64-linux-gnu/libGL.so.1 "
						      "/usr/lib64/libGL.so.1"))
		if (doctor_equal(doctor_library_version(host, *path), driver->version))
			driver->displaced_gl = *path;
	doctor_foreach (path,
			doctor_find_files(host, "/etc/X11/xorg.conf /etc/X11/xorg.conf.d/*.conf"))
		read_xorg_conf(host, *path);
}

void doctor_gather_driver(DoctorHost *host)
{
	const char *libcuda = driver_library(host, "libcuda.so.1");
	const char *libnvml = driver_library(host, "libnvidia-ml.so.1");
	DoctorStrings libraries = { 0 };

	if (libcuda)
		doctor_push(&libraries, libcuda);
	if (libnvml)
		doctor_push(&libraries, libnvml);
	host->driver.libcuda = doctor_library_version(host, libcuda);
	host->driver.libnvml = doctor_library_version(host, libnvml);
	gather_loaded(host);
	gather_origin(host, libraries);
	gather_version(host);
	gather_device_nodes(host);
	gather_blacklist(host);
	if (host->driver.origin == DOCTOR_FROM_OTHERS)
		gather_foreign_options(host);
	if (host->bus.nvswitches && host->system.place == DOCTOR_MACHINE)
		gather_fabric_manager(host);
	gather_graphics(host);
}
