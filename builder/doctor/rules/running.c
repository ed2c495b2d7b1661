/* Judges whether the installed driver works now, and whether it will after the next boot. */
#include "builder/doctor/rules/configuration.h"
#include "builder/doctor/rules/outside.h"
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/rules.h"

#define KERNEL_LOG "sudo dmesg | grep -i -e nvrm -e nvidia"

static bool differ(const char *a, const char *b)
{
	return a && b && !doctor_equal(a, b);
}

static const char *three_versions(const DoctorHost *host, const DoctorKernel *kernel)
{
	const DoctorDriverState *driver = &host->driver;
	const char *libraries = doctor_libraries_version(driver), *on_disk = "none";

	if (kernel && kernel->module_path)
		on_disk = kernel->module_version ? kernel->module_version : "of unknown version";
	if (differ(driver->libcuda, driver->libnvml))
		libraries = doctor_format("%s (libcuda) and %s (libnvidia-ml)", driver->libcuda,
					  driver->libnvml);
	else if (libraries && !doctor_host_library(host, "libcuda.so.1"))
		libraries = doctor_format("%s, without libcuda", libraries);
	return doctor_format("Loaded module: %s. Module on disk: %s. Libraries: %s.",
			     driver->loaded ? driver->loaded : "none", on_disk,
			     libraries ? libraries : "none");
}

/* Returns why the module cannot build on the next kernel, if the tables are sure, or else NULL. */
static const char *why_unbuildable(const DoctorHost *host, const DoctorKernel *kernel)
{
	DoctorReport trial = { .host = host };

	if (kernel == host->kernels.next && host->driver.version)
		doctor_rule_driver_fits_kernels(&trial,
						(DoctorDriver){ .version = host->driver.version });
	doctor_foreach (finding, trial.findings)
		if (finding->level == DOCTOR_REFUSE && !doctor_equal(finding->id, "kernel-kind"))
			return finding->message;
	return NULL;
}

static const char *prebuilt_remedy(const DoctorHost *host, const DoctorKernel *kernel)
{
	DoctorDriver driver = doctor_host_driver(host);
	const char *repair = doctor_format("sudo gpu-doctor driver %s", driver.version);

	/* gpu-doctor driver takes the modules of another build of the kernel for whole. */
	if (doctor_has_prebuilt(host, driver, kernel) &&
	    doctor_has_other_builds_modules(host, kernel))
		repair =
			doctor_install_command(host, doctor_prebuilt_package(host, driver, kernel));
	if (doctor_has_prebuilt(host, driver, kernel))
		return doctor_format("Install its prebuilt modules:\n%s", repair);
	if (kernel == host->kernels.next && host->settings.modules != DOCTOR_MODULES_PREBUILT)
		return doctor_format("The repository has no prebuilt modules for it. Publish some, "
				     "or else this moves to DKMS:\n%s",
				     repair);
	return doctor_format(
		"Export modules for it on a machine with its headers, publish them, and "
		"upgrade this one:\n%s",
		doctor_export_command(driver, kernel));
}

static const char *build_remedy(const DoctorHost *host, const DoctorKernel *kernel)
{
	if (host->driver.prebuilt)
		return prebuilt_remedy(host, kernel);

	const char *log = kernel->build_log, *too_new = why_unbuildable(host, kernel);
	const char *other = too_new && host->driver.origin != DOCTOR_FROM_OTHERS
				    ? doctor_alternative(host, (DoctorStrings){ 0 })
				    : NULL;

	if (host->driver.origin == DOCTOR_FROM_RUNFILE)
		return "A runfile's module has to be installed again for each kernel. To move to "
		       "packages, read the plan, then apply it:\n" DOCTOR_MIGRATE;
	if (too_new)
		return doctor_trim(
			doctor_format("%s Boot an earlier kernel, or take a later driver. %s",
				      too_new, other ? other : ""));

	const char *theirs = doctor_packager_module_remedy(host, kernel);

	if (theirs)
		return theirs;
	return doctor_format("%s:\n%s",
			     !kernel->has_headers ? "Install its headers and build the module"
			     : log ? doctor_format("The build failed; read %s, then try again", log)
				   : "Build the module",
			     doctor_rebuild_command(host, kernel));
}

/* build-modules goes by DKMS's record, so it leaves a module that was overwritten. */
static const char *repair_remedy(const DoctorHost *host, const DoctorKernel *kernel)
{
	if (!kernel->module_path || !kernel->has_headers || why_unbuildable(host, kernel))
		return build_remedy(host, kernel);
	return doctor_format("Repair the driver:\nsudo gpu-doctor driver %s", host->driver.version);
}

static const char *mismatch_remedy(const DoctorHost *host)
{
	const DoctorLibrary *libcuda = doctor_host_library(host, "libcuda.so.1");

	if (libcuda && libcuda->entry && libcuda->hidden.count)
		return doctor_format("%s is found first, through %s; take %s out of %s.",
				     libcuda->real_path, libcuda->found_through,
				     libcuda->entry->folder,
				     libcuda->entry->file ? libcuda->entry->file : "it");
	if (host->driver.origin == DOCTOR_FROM_GPU_STACK && host->kernels.next &&
	    doctor_equal(host->driver.version, doctor_libraries_version(&host->driver)))
		return repair_remedy(host, host->kernels.next);
	return "Install all parts of the driver in one version, then reboot.";
}

/* Returns whether all three versions agree. */
static bool check_versions(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorDriverState *driver = &host->driver;
	const DoctorKernel *next = host->kernels.next;
	const char *libraries = doctor_libraries_version(driver),
		   *versions = three_versions(host, next);
	bool broken_now = differ(driver->loaded, libraries);

	if (broken_now && doctor_next_module_fits(host))
		doctor_report_other_module_loaded(report, versions);
	else if (broken_now || differ(driver->libcuda, driver->libnvml) ||
		 (next && differ(next->module_version, libraries) &&
		  (next == host->kernels.running || !driver->loaded)) ||
		 !doctor_host_library(host, "libcuda.so.1"))
		doctor_add_finding(report, "driver-mismatch", DOCTOR_REFUSE,
				   doctor_format("%s A reboot will not help.", versions),
				   mismatch_remedy(host));
	else
		return true;
	return false;
}

static void check_next_kernel(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorKernel *next = host->kernels.next;
	const char *libraries = doctor_libraries_version(&host->driver);

	if (!next)
		return;

	const char *why = next->has_headers || host->driver.prebuilt ? "" : " and no headers";

	if (!next->module_path && !host->driver.loaded)
		doctor_add_finding(
			report, "module-missing", DOCTOR_REFUSE,
			doctor_format("Kernel %s has no NVIDIA module%s.", next->release, why),
			build_remedy(host, next));
	else if (!next->module_path)
		doctor_add_finding(
			report, "next-kernel-module", DOCTOR_WARN,
			doctor_format("Kernel %s boots next and has no NVIDIA module%s: the GPU "
				      "will be gone after a reboot.",
				      next->release, why),
			build_remedy(host, next));
	else if (doctor_has_other_builds_modules(host, next))
		doctor_add_finding(
			report, "module-for-other-kernel", doctor_blocking_level(host, false),
			doctor_format(
				"Kernel %s boots next, and its prebuilt modules were made for "
				"another build of that release than %s.",
				next->release, next->package_version),
			build_remedy(host, next));
	else if (host->driver.loaded && next != host->kernels.running &&
		 differ(next->module_version, libraries))
		doctor_add_finding(
			report, "next-kernel-module", DOCTOR_WARN,
			doctor_format("Kernel %s boots next and its module is %s, not %s: the GPU "
				      "will be gone after a reboot.",
				      next->release, next->module_version, libraries),
			build_remedy(host, next));
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel != next && !kernel->module_path)
			doctor_add_finding(
				report, "module-missing", DOCTOR_INFO,
				doctor_format("Kernel %s, which does not boot next, has no NVIDIA "
					      "module.",
					      kernel->release),
				build_remedy(host, kernel));
}

DoctorReport doctor_check_new_kernels(const DoctorHost *host, DoctorStrings words)
{
	DoctorReport report = { .host = host };

	doctor_foreach (kernel, host->kernels.installed) {
		bool is_named = false;

		doctor_foreach (word, words)
			is_named |= doctor_equal(*word, kernel->release) ||
				    doctor_equal(doctor_deb_kernel(*word), kernel->release);
		if (!is_named || kernel->module_path || !host->installed.drivers.count)
			continue;
		doctor_add_finding(&report,
				   kernel == host->kernels.next ? "next-kernel-module"
								: "module-missing",
				   DOCTOR_WARN,
				   doctor_format("The new kernel %s has no NVIDIA module%s: the "
						 "GPU will be gone under it.",
						 kernel->release,
						 kernel->has_headers || host->driver.prebuilt
							 ? ""
							 : " and no headers"),
				   build_remedy(host, kernel));
	}
	return report;
}

/* Returns whether another driver holds a card. */
static bool check_holders(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	bool held = false;

	doctor_foreach (gpu, host->bus.gpus) {
		/* nvidiafb is the kernel's own old framebuffer driver. */
		if (gpu->passed_through || (doctor_after(gpu->bound_to, "nvidia") &&
					    !doctor_equal(gpu->bound_to, "nvidiafb")))
			continue;
		held |= gpu->bound_to != NULL;
		if (gpu->bound_to)
			doctor_report_holder(report, gpu);
		else if (host->driver.loaded && host->bus.nvidia_driver_registered && gpu->chip)
			doctor_add_finding(
				report, "gpu-unclaimed", DOCTOR_REFUSE,
				doctor_format("The driver is loaded, but has not taken the GPU at "
					      "%s.",
					      gpu->address),
				"The kernel's log says why:\n" KERNEL_LOG);
	}
	return held;
}

void doctor_rule_driver_runs(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	DoctorPlace place = host->system.place;

	if (place == DOCTOR_CONTAINER && host->driver.loaded &&
	    host->driver.origin == DOCTOR_FROM_OUTSIDE)
		doctor_rule_device_nodes(report);
	if (place == DOCTOR_CONTAINER || place == DOCTOR_WSL)
		return;
	/* Its module and libraries are not in the usual places, and have a rule of their own. */
	if (doctor_driver_is_managed(host)) {
		check_holders(report);
		if (host->driver.version)
			doctor_rule_fabric(report);
		return;
	}

	bool agree = check_versions(report);

	check_next_kernel(report);
	if (place != DOCTOR_MACHINE)
		return;

	bool held = check_holders(report);

	doctor_rule_module_signatures(report);
	if (!host->driver.loaded) {
		if (!held && doctor_next_module_fits(host))
			doctor_report_not_loaded(report, three_versions(host, host->kernels.next));
	} else if (agree) {
		doctor_rule_device_nodes(report);
	}
	if (host->driver.version)
		doctor_rule_fabric(report);
}
