#include "builder/doctor/move/kmods.h"

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/move/journal.h"
#include "builder/doctor/pkgmgr/kernel-holds.h"
#include "builder/doctor/pkgmgr/replace.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/prebuilt.h"

#define UNFINISHED DOCTOR_FETCHED_MODULES ".partial"

DoctorDriver doctor_driver_after(const DoctorHost *host, DoctorTransaction transaction)
{
	DoctorDriver driver = doctor_installed_driver(host);

	doctor_foreach (change, transaction) {
		DoctorName name = doctor_name_parse(change->name);

		if (name.module && doctor_version_valid(change->after))
			return (DoctorDriver){ change->after, name.module, name.prebuilt };
		if (driver.version && doctor_equal(change->name, doctor_module_package(driver)))
			driver = (DoctorDriver){ 0 };
	}
	return driver;
}

/* A deb that is replaced or removed needs nothing. An rpm's modules stay or go with it anyway. */
static bool stays(const DoctorKernel *kernel, DoctorTransaction transaction)
{
	doctor_foreach (change, transaction)
		if (doctor_equal(doctor_deb_kernel(change->name), kernel->release))
			return false;
	return true;
}

static bool brings(DoctorTransaction transaction, const char *name)
{
	doctor_foreach (change, transaction)
		if (change->after && doctor_equal(change->name, name))
			return true;
	return false;
}

bool doctor_kmods_needed(const DoctorHost *host, DoctorTransaction transaction, DoctorKmods *needed)
{
	DoctorDriver driver = doctor_driver_after(host, transaction);
	DoctorReport report = { .host = host };
	DoctorKernelList kernels = { 0 };

	*needed = (DoctorKmods){ 0 };
	if (!driver.prebuilt)
		return true;
	doctor_foreach (kernel, host->kernels.installed)
		if (stays(kernel, transaction))
			doctor_push(&kernels, *kernel);
	doctor_foreach (change, transaction) {
		DoctorKernel kernel = { .release = change->kernel,
					.package_version = change->kernel_version };

		if (!kernel.release)
			continue;
		/* A reinstall takes nothing away. */
		if (!doctor_kernel_is_installed(host, &kernel))
			doctor_rule_kernel_has_prebuilt(&report, driver, &kernel);
		doctor_push(&kernels, kernel);
	}
	doctor_foreach (kernel, kernels) {
		const char *name = doctor_prebuilt_package(host, driver, kernel);

		if (doctor_kmods_find(host->offered.kmods, name, driver.version) &&
		    !doctor_kmods_find(host->installed.kmods, name, driver.version) &&
		    !doctor_kmods_find(*needed, name, driver.version) && !brings(transaction, name))
			doctor_push(needed, (DoctorKmod){ name, driver.version, kernel->release });
	}
	doctor_log_overrides(&report);
	doctor_print_findings(stderr, &report, DOCTOR_WARN);
	return !doctor_count_findings(&report, DOCTOR_REFUSE);
}

bool doctor_kmods_fetch(DoctorKmods kmods)
{
	DoctorStrings packages = { 0 };

	doctor_delete(DOCTOR_FETCHED_MODULES);
	doctor_delete(UNFINISHED);
	if (!kmods.count)
		return true;
	doctor_foreach (kmod, kmods) {
		fprintf(stderr, "gpu-stack: fetching the prebuilt NVIDIA modules for kernel %s.\n",
			kmod->kernel);
		doctor_push(&packages, doctor_format("%s=%s-*", kmod->name, kmod->version));
	}
	if (doctor_run_quietly(doctor_apt_download_command(UNFINISHED, packages)) &&
	    rename(UNFINISHED, DOCTOR_FETCHED_MODULES) == 0) {
		doctor_flush_file_systems();
		return true;
	}
	doctor_delete(UNFINISHED);
	return !doctor_fail("the prebuilt modules could not be fetched");
}

DoctorStrings doctor_kmods_fetched(void)
{
	return doctor_glob("", DOCTOR_FETCHED_MODULES "/*.deb");
}

/* Returns the installed kernel whose modules the package has, or NULL. */
static const DoctorKernel *kernel_of(const DoctorHost *host, const DoctorDriverPackage *package)
{
	DoctorDriver driver = doctor_installed_driver(host);

	doctor_foreach (kernel, host->kernels.installed)
		if (driver.prebuilt && doctor_equal(package->version, driver.version) &&
		    doctor_equal(package->name, doctor_prebuilt_package(host, driver, kernel)))
			return kernel;
	return NULL;
}

/* After an interruption the rest of the driver may be waiting for dpkg --configure. */
DOCTOR_MUST_CHECK static bool run_dpkg(const char *action, DoctorStrings arguments)
{
	return !arguments.count ||
	       doctor_supervise(
		       doctor_command(doctor_format("dpkg %s --force-depends", action), arguments),
		       (DoctorStep){ 0 });
}

bool doctor_kmods_install_fetched(void)
{
	DoctorDriverPackages fetched;
	DoctorStrings paths = { 0 }, of_earlier_builds = { 0 };

	if (!doctor_exists("", DOCTOR_FETCHED_MODULES))
		return true;

	const DoctorHost *host = doctor_host_gather("");

	if (!doctor_database_describe(host, doctor_kmods_fetched(), &fetched))
		return false;
	doctor_foreach (file, fetched) {
		const DoctorKernel *kernel = kernel_of(host, file);

		if (!kernel)
			continue;
		doctor_push(&paths, file->file);
		doctor_foreach (kmod, host->installed.kmods)
			if (doctor_equal(kmod->kernel, kernel->release) &&
			    !doctor_equal(kmod->name, file->name))
				doctor_push(&of_earlier_builds, kmod->name);
	}
	if (!run_dpkg("--purge", of_earlier_builds) || !run_dpkg("--install", paths))
		return !doctor_fail(
			"the prebuilt modules could not be installed; remove the cause, "
			"then run 'sudo gpu-doctor driver --recover'");
	doctor_delete(DOCTOR_FETCHED_MODULES);
	return true;
}

/* Modules for a later kernel than any that is installed may have been put there for it. */
static bool is_unused(const DoctorHost *host, const DoctorKmod *kmod)
{
	bool is_passed = false;

	doctor_foreach (kernel, host->kernels.installed) {
		if (doctor_equal(kernel->release, kmod->kernel))
			return false;
		is_passed |= doctor_version_compare(kernel->release, kmod->kernel) >= 0;
	}
	return is_passed;
}

void doctor_kmods_purge_unused(const DoctorHost *host)
{
	DoctorStrings names = { 0 };

	doctor_foreach (kmod, host->installed.kmods)
		if (is_unused(host, kmod))
			doctor_push(&names, kmod->name);
	/* They harm nothing, and the next change of kernels tries again. */
	doctor_ignore_failure(run_dpkg("--purge", names));
}
