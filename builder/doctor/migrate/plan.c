#include "builder/doctor/migrate/plan.h"

#include <string.h>

#include "builder/doctor/facts/gather.h"
#include "builder/doctor/rules/rules.h"

#define LIBRARY_FOLDERS                                                                            \
	"/usr/lib /usr/lib32 /usr/lib64 /usr/lib/*-linux-gnu /usr/lib*/tls /usr/lib*/vdpau "       \
	"/usr/lib/*-linux-gnu/tls /usr/lib/*-linux-gnu/vdpau /usr/lib*/xorg/modules "              \
	"/usr/lib*/xorg/modules/extensions"
#define INSTALLER_FILES                                                                            \
	"/usr/bin/nvidia-uninstall /usr/bin/nvidia-installer /var/lib/nvidia "                     \
	"/etc/modprobe.d/nvidia-installer-disable-nouveau.conf "                                   \
	"/usr/lib/modprobe.d/nvidia-installer-disable-nouveau.conf"
#define UNVERSIONED_FILES                                                                          \
	"/usr/bin/nvidia-smi /usr/bin/nvidia-modprobe /usr/bin/nvidia-persistenced "               \
	"/usr/bin/nvidia-settings /usr/bin/nvidia-xconfig /usr/bin/nvidia-debugdump "              \
	"/usr/bin/nvidia-bug-report.sh /usr/bin/nvidia-cuda-mps-* /etc/OpenCL/vendors/nvidia.icd " \
	"/usr/lib*/xorg/modules/drivers/nvidia_drv.so"
#define MODULE_FILES                                                                               \
	"/lib/modules/*/kernel/drivers/video/nvidia.ko* "                                          \
	"/lib/modules/*/kernel/drivers/video/nvidia-*.ko* /lib/modules/*/updates/dkms/nvidia.ko* " \
	"/lib/modules/*/updates/dkms/nvidia-*.ko* /lib/modules/*/extra/nvidia.ko* "                \
	"/lib/modules/*/extra/nvidia-*.ko*"

/*
 * Lists the file under its real folder, so that one with two names in a merged /usr appears once.
 */
static void add_leftover(DoctorPlan *plan, const char *path)
{
	const char *root = plan->host->root;
	const char *folder = doctor_resolve(root, doctor_folder_name(path));

	if (folder && (doctor_exists(root, path) || doctor_read_link(root, path)))
		doctor_push_once(&plan->leftovers,
				 doctor_format("%s/%s", folder, doctor_base_name(path)));
}

static void add_leftovers(DoctorPlan *plan, const char *patterns)
{
	doctor_foreach (path, doctor_find_files(plan->host, patterns))
		add_leftover(plan, *path);
}

static void add_uninstaller(DoctorPlan *plan, const char *what, const char *program,
			    const char *options, bool essential)
{
	DoctorUninstaller uninstaller = { .what = what, .essential = essential };

	doctor_push(&uninstaller.argv, program);
	doctor_foreach (option, doctor_words(options))
		doctor_push(&uninstaller.argv, *option);
	doctor_push(&plan->uninstallers, uninstaller);
}

/* The installer's log has "0: path" for each link it made and "1: path" for each file. */
static void add_logged_files(DoctorPlan *plan)
{
	const DoctorHost *host = plan->host;

	doctor_foreach (line, doctor_lines(doctor_read(host->root, "/var/lib/nvidia/log"))) {
		if (!doctor_after(*line, "0: /") && !doctor_after(*line, "1: /"))
			continue;

		const char *path = *line + strlen("0: ");

		if (!doctor_is_folder(host->root, path))
			add_leftover(plan, path);
	}
}

static void add_versioned_files(DoctorPlan *plan, const char *version)
{
	const DoctorHost *host = plan->host;

	doctor_foreach (folder, doctor_words(LIBRARY_FOLDERS))
		doctor_foreach (path,
				doctor_glob(host->root, doctor_format("%s/lib*.so*", *folder)))
			if (doctor_equal(doctor_library_version(host, *path), version))
				add_leftover(plan, *path);
	add_leftovers(plan, doctor_format("/usr/src/nvidia-%s /var/lib/dkms/nvidia/%s "
					  "/lib/firmware/nvidia/%s",
					  version, version, version));
	doctor_foreach (link, doctor_glob(host->root, "/var/lib/dkms/nvidia/kernel-*"))
		if (doctor_after(doctor_read_link(host->root, *link),
				 doctor_format("%s/", version)))
			add_leftover(plan, *link);
}

static bool has_packaged_driver(const DoctorHost *host)
{
	return host->installed.drivers.count || host->driver.other_packages.count;
}

/*
 * Plans for a runfile driver that shares its paths with packages. Its uninstaller is not run, since
 * it would delete the packages' files and bring back stale ones.
 */
static void plan_overlaid_driver(DoctorPlan *plan, const char *version)
{
	bool is_also_ours = false;

	doctor_foreach (installed, plan->host->installed.drivers)
		is_also_ours |= doctor_equal(installed->version, version);
	add_leftovers(plan, INSTALLER_FILES);
	if (version && !is_also_ours && !plan->host->driver.other_packages.count)
		add_versioned_files(plan, version);
	doctor_push(&plan->manual_steps,
		    "The runfile and the driver's packages have written over each "
		    "other: reinstall those packages.");
}

static void plan_driver(DoctorPlan *plan, bool use_uninstallers)
{
	const DoctorHost *host = plan->host;
	const DoctorDriverState *driver = &host->driver;
	bool is_unowned = driver->origin == DOCTOR_FROM_OTHERS &&
			  host->system.manager == DOCTOR_APT && !driver->other_packages.count;

	if (driver->origin != DOCTOR_FROM_RUNFILE && !is_unowned)
		return;
	if (has_packaged_driver(host)) {
		plan_overlaid_driver(plan, driver->runfile_version);
		return;
	}
	if (is_unowned) {
		const DoctorLibrary *libcuda = doctor_host_library(host, "libcuda.so.1");
		DoctorStrings paths = { 0 };

		if (libcuda && libcuda->real_path)
			doctor_push(&paths, libcuda->real_path);
		if (!doctor_unpackaged(host, paths).count)
			return;
	}
	plan->removes_driver = true;
	if (use_uninstallers && driver->uninstaller &&
	    doctor_exists(host->root, driver->uninstaller))
		add_uninstaller(
			plan, doctor_format("driver %s", driver->version ? driver->version : ""),
			driver->uninstaller,
			doctor_ends_with(driver->uninstaller, "-installer") ? "--uninstall --silent"
									    : "--silent",
			true);
	else
		doctor_push(&plan->manual_steps,
			    "If the runfile replaced the system's OpenGL libraries, "
			    "reinstall Mesa and the X server.");
	add_logged_files(plan);
	if (driver->version)
		add_versioned_files(plan, driver->version);
	add_leftovers(plan, UNVERSIONED_FILES " " MODULE_FILES " " INSTALLER_FILES);
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel->module_path)
			doctor_push(&plan->kernels, kernel->release);
	doctor_foreach (device, driver->xorg_devices)
		if (doctor_equal(device->driver, "nvidia"))
			add_leftover(plan, device->file);
}

static bool holds_our_stack(const DoctorHost *host, const char *tree)
{
	doctor_foreach (stack, host->installed.stacks)
		if (doctor_equal(tree, doctor_format(DOCTOR_DEFAULT_CUDA "-%s",
						     doctor_version_prefix(*stack, 2))))
			return true;
	return false;
}

static void plan_toolkit(DoctorPlan *plan, const DoctorToolkit *toolkit, bool use_uninstallers)
{
	const DoctorHost *host = plan->host;
	const char *tree = toolkit->path;

	if (holds_our_stack(host, tree) ||
	    !doctor_unpackaged(host, (DoctorStrings){ &tree, 1 }).count) {
		if (!toolkit->uninstaller)
			return;
		add_leftovers(plan,
			      doctor_format("%s/bin/cuda-uninstaller %s/bin/uninstall_cuda_*.pl",
					    tree, tree));
		doctor_push(
			&plan->manual_steps,
			doctor_format("A runfile and packages have written over each other in %s: "
				      "reinstall those packages.",
				      tree));
		return;
	}
	/* A link may lead to a share that other hosts use, so only the link goes. */
	if (use_uninstallers && toolkit->uninstaller && !doctor_read_link(host->root, tree))
		add_uninstaller(
			plan, doctor_format("CUDA %s", toolkit->version ? toolkit->version : ""),
			toolkit->uninstaller,
			doctor_ends_with(toolkit->uninstaller, ".pl") ? "" : "--silent", false);
	doctor_push(&plan->removed_toolkits, tree);
	add_leftover(plan, tree);
}

static void plan_default_link(DoctorPlan *plan)
{
	const DoctorToolkits *toolkits = &plan->host->toolkits;
	bool leaves = !toolkits->default_path;

	doctor_foreach (tree, plan->removed_toolkits)
		leaves |= doctor_equal(doctor_resolve(plan->host->root, *tree),
				       toolkits->default_path);
	if (toolkits->default_link && leaves &&
	    !doctor_contains(toolkits->default_link, "/etc/alternatives/"))
		add_leftover(plan, DOCTOR_DEFAULT_CUDA);
}

static void plan_cudnn(DoctorPlan *plan, const DoctorCudnn *cudnn)
{
	const DoctorHost *host = plan->host;
	const DoctorToolkit *tree = doctor_toolkit_at(host, cudnn->path);
	const char *folder = doctor_folder_name(cudnn->path);
	const char *prefix = doctor_after(folder, "/usr/lib") ? "/usr" : doctor_folder_name(folder);
	bool shares_folder = false;

	/* A cuDNN inside a runfile's toolkit is removed or kept with that toolkit. */
	if (cudnn->packaged || (tree && !holds_our_stack(host, tree->path)))
		return;
	doctor_foreach (other, host->toolkits.cudnn)
		shares_folder |=
			other->packaged && doctor_equal(doctor_folder_name(other->path), folder);
	if (!shares_folder) {
		add_leftovers(plan,
			      doctor_format("%s/libcudnn* %s/include/cudnn*.h", folder, prefix));
		return;
	}
	doctor_foreach (path, doctor_glob(host->root, doctor_format("%s/libcudnn*", folder)))
		if (doctor_equal(doctor_library_version(host, *path), cudnn->version))
			add_leftover(plan, *path);
}

DoctorPlan doctor_plan_migration(const DoctorHost *host, DoctorStrings keep, bool use_uninstallers)
{
	DoctorPlan plan = { .host = host };

	plan_driver(&plan, use_uninstallers);
	doctor_foreach (toolkit, host->toolkits.installed)
		if (toolkit->origin == DOCTOR_FROM_RUNFILE && !doctor_has(keep, toolkit->path))
			plan_toolkit(&plan, toolkit, use_uninstallers);
	plan_default_link(&plan);
	doctor_foreach (cudnn, host->toolkits.cudnn)
		plan_cudnn(&plan, cudnn);
	plan.leftovers = doctor_unpackaged(host, plan.leftovers);
	doctor_plan_edits(&plan);
	return plan;
}
