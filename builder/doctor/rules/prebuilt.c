#include "builder/doctor/rules/prebuilt.h"

#include <ctype.h>
#include <string.h>

#include "builder/doctor/rules/rules.h"

#define KMOD "-kmod-"

/* A dash would let a pattern for the driver's version match, as with kernel 5.14.0-570. */
static const char *name_part(const char *text)
{
	char *part = doctor_format("%s", text);

	for (char *at = part; *at; at++)
		*at = (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : '.');
	return part;
}

static const char *vendor_part(const DoctorHost *host)
{
	return name_part(host->system.kernel_vendor ? host->system.kernel_vendor : "linux");
}

const char *doctor_kernel_version(const DoctorHost *host, const DoctorKernel *kernel)
{
	const char *version = kernel->package_version ? kernel->package_version : "";
	const char *plus = strrchr(version, '+');

	/* Ubuntu marks an image that it has signed again in this way, and not the headers. */
	if (doctor_equal(host->system.family, "ubuntu") && plus && doctor_version_valid(plus + 1))
		return doctor_copy(version, plus - version);
	return version;
}

/* The reader module-export and the recipe kmod make the same name. */
const char *doctor_prebuilt_package(const DoctorHost *host, DoctorDriver driver,
				    const DoctorKernel *kernel)
{
	const char *version = name_part(doctor_kernel_version(host, kernel));

	return doctor_format(
		"gpu-stack-driver-%s%s" KMOD "%s-%s%s%s", doctor_version_prefix(driver.version, 1),
		doctor_equal(driver.module, DOCTOR_OPEN) ? "-open" : "", vendor_part(host),
		name_part(kernel->release), *version ? "-" : "", version);
}

bool doctor_has_prebuilt(const DoctorHost *host, DoctorDriver driver, const DoctorKernel *kernel)
{
	if (!host->offered.kmods.count && !host->installed.kmods.count)
		return false;

	const char *name = doctor_prebuilt_package(host, driver, kernel);

	return doctor_kmods_find(host->offered.kmods, name, driver.version) ||
	       doctor_kmods_find(host->installed.kmods, name, driver.version);
}

DoctorStrings doctor_with_kmods(const DoctorHost *host, DoctorDriver driver, DoctorStrings names)
{
	doctor_foreach (kernel, host->kernels.installed)
		if (driver.prebuilt && doctor_has_prebuilt(host, driver, kernel))
			doctor_push_once(&names, doctor_prebuilt_package(host, driver, kernel));
	return names;
}

bool doctor_prebuilt_covers_host(const DoctorHost *host, DoctorDriver driver)
{
	bool keeps_modules = !doctor_host_ignores(host, "kernel-loses-module");

	doctor_foreach (kernel, host->kernels.installed)
		if ((kernel == host->kernels.next || (kernel->module_path && keeps_modules)) &&
		    !doctor_has_prebuilt(host, driver, kernel))
			return false;
	return host->kernels.next != NULL;
}

/* A host that Secure Boot lets use DKMS is not sent to the console for another key. */
static bool trusts_only_dkms(const DoctorHost *host)
{
	const DoctorKernels *kernels = &host->kernels;
	bool dkms_works = host->driver.origin == DOCTOR_FROM_GPU_STACK && host->driver.loaded;

	return !host->driver.prebuilt &&
	       kernels->repository_key.state != DOCTOR_SECURE_BOOT_UNSEEN &&
	       kernels->repository_key.state != DOCTOR_SECURE_BOOT_OFF &&
	       kernels->repository_key.state != DOCTOR_SECURE_BOOT_ENROLLED &&
	       (dkms_works || kernels->key.state == DOCTOR_SECURE_BOOT_ENROLLED);
}

bool doctor_takes_prebuilt(const DoctorHost *host, DoctorDriver driver)
{
	if (host->settings.modules != DOCTOR_MODULES_AUTO)
		return host->settings.modules == DOCTOR_MODULES_PREBUILT;
	return (host->system.brings_modules || host->driver.prebuilt) &&
	       doctor_prebuilt_covers_host(host, driver) && !trusts_only_dkms(host);
}

bool doctor_setting_allows(const DoctorHost *host, DoctorDriver driver)
{
	return host->settings.modules !=
	       (driver.prebuilt ? DOCTOR_MODULES_DKMS : DOCTOR_MODULES_PREBUILT);
}

static const char *letters_of(const char *release)
{
	return doctor_join(doctor_split(release, "0123456789.-_+"), "");
}

bool doctor_kernel_follows(const DoctorKernel *a, const DoctorKernel *b)
{
	int order = doctor_version_compare(a->release, b->release);

	if (!order && a->package_version && b->package_version)
		order = doctor_version_compare(a->package_version, b->package_version);
	return order > 0 && doctor_equal(letters_of(a->release), letters_of(b->release));
}

static bool is_installed_or_passed(const DoctorHost *host, const DoctorKernel *waiting)
{
	doctor_foreach (kernel, host->kernels.installed)
		if (doctor_kernel_follows(kernel, waiting) ||
		    (doctor_equal(kernel->release, waiting->release) &&
		     !doctor_kernel_follows(waiting, kernel)))
			return true;
	return false;
}

DoctorDriver doctor_driver_awaited(const DoctorHost *host, const DoctorKernel *kernel)
{
	return (DoctorDriver){ kernel->awaited_driver, host->driver.module, true };
}

DoctorKernelList doctor_waiting_kernels(const DoctorHost *host)
{
	DoctorKernelList waiting = { 0 };

	if (!host->driver.prebuilt)
		return waiting;
	doctor_foreach (kernel, host->kernels.waiting)
		if (!is_installed_or_passed(host, kernel) &&
		    !doctor_has_prebuilt(host, doctor_driver_awaited(host, kernel), kernel))
			doctor_push(&waiting, *kernel);
	/* zypper's lock lasts until the modules are installed, and only the catalog tells of them.
	 */
	doctor_foreach (kmod, host->offered.kmods) {
		DoctorKernel kernel = { .release = kmod->kernel,
					.awaited_driver = host->driver.version };

		if (host->system.manager == DOCTOR_ZYPPER && host->kernels.next && kernel.release &&
		    doctor_kernel_follows(&kernel, host->kernels.next) &&
		    doctor_equal(kmod->version, host->driver.version) &&
		    doctor_equal(kmod->name, doctor_prebuilt_package(host, doctor_host_driver(host),
								     &kernel)) &&
		    !doctor_kmods_find(host->installed.kmods, kmod->name, kmod->version))
			doctor_push(&waiting, kernel);
	}
	return waiting;
}

DoctorKernelList doctor_kernels_lacking_prebuilt(const DoctorHost *host)
{
	DoctorKernelList wanted = doctor_waiting_kernels(host), lacking = { 0 };
	const DoctorKernel *next = host->kernels.next;

	if (host->driver.origin != DOCTOR_FROM_GPU_STACK || !host->driver.version ||
	    host->settings.modules == DOCTOR_MODULES_DKMS)
		return lacking;
	if (next)
		doctor_push(&wanted, (DoctorKernel){ .release = next->release,
						     .package_version = next->package_version,
						     .awaited_driver = host->driver.version });
	doctor_foreach (kernel, wanted)
		if (!doctor_has_prebuilt(host, doctor_driver_awaited(host, kernel), kernel))
			doctor_push(&lacking, *kernel);
	return lacking;
}

const char *doctor_export_command(DoctorDriver driver, const DoctorKernel *kernel)
{
	return doctor_format(
		"sudo gpu-doctor module --export . --driver %s --module %s --kernel %s",
		driver.version, driver.module ? driver.module : DOCTOR_PROPRIETARY,
		doctor_shell_word(kernel->release));
}

static const char *kernel_title(const DoctorKernel *kernel)
{
	return kernel->package_version
		       ? doctor_format("%s (%s)", kernel->release, kernel->package_version)
		       : kernel->release;
}

static const char *export_remedy(DoctorDriver driver, const DoctorKernel *kernel)
{
	return doctor_format(
		"Export them on a machine with that kernel's headers, and give the file "
		"to gpu-stack build:\n%s",
		doctor_export_command(driver, kernel));
}

void doctor_rule_kernel_has_prebuilt(DoctorReport *report, DoctorDriver driver,
				     const DoctorKernel *kernel)
{
	if (!doctor_has_prebuilt(report->host, driver, kernel))
		doctor_add_finding(
			report, DOCTOR_KERNEL_WITHOUT_MODULE, DOCTOR_REFUSE,
			doctor_format("The repository has no prebuilt %s modules of driver %s for "
				      "kernel %s, so the GPU would be gone under it.",
				      driver.module ? driver.module : DOCTOR_PROPRIETARY,
				      driver.version, kernel_title(kernel)),
			export_remedy(driver, kernel));
}

void doctor_rule_module_setting(DoctorReport *report, DoctorDriver driver, DoctorLevel level)
{
	if (!doctor_setting_allows(report->host, driver))
		doctor_add_finding(
			report, "modules-forbidden", level,
			doctor_format(DOCTOR_SETTINGS_FILE " forbids %s, which driver %s %s.",
				      driver.prebuilt ? "prebuilt modules" : "DKMS", driver.version,
				      level == DOCTOR_REFUSE ? "would use" : "uses"),
			doctor_format("Change its line 'modules', or take the other kind:\n"
				      "sudo gpu-doctor driver %s",
				      driver.version));
}

void doctor_rule_waiting_kernels(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	doctor_foreach (kernel, doctor_waiting_kernels(host)) {
		DoctorDriver driver = doctor_driver_awaited(host, kernel);

		if (doctor_has_prebuilt(host, driver, kernel))
			doctor_add_finding(
				report, "kernel-waits", DOCTOR_WARN,
				doctor_format("Kernel %s is held back until its prebuilt modules "
					      "are installed.",
					      kernel->release),
				doctor_format("Install them, then update:\n%s",
					      doctor_install_command(
						      host, doctor_prebuilt_package(host, driver,
										    kernel))));
		else
			doctor_add_finding(
				report, "kernel-waits", DOCTOR_WARN,
				doctor_format(
					"Kernel %s is held back: the repository has no prebuilt "
					"%s modules of driver %s for it.",
					kernel_title(kernel), driver.module, driver.version),
				export_remedy(driver, kernel));
	}
}

/* `id` is what follows -kmod- in a package's name. */
static const char *why_misfit(const DoctorHost *host, const char *id)
{
	DoctorDriver any = { .version = "0" };

	if (!doctor_after(id, doctor_format("%s-", vendor_part(host))))
		return doctor_format("this machine's kernels are %s's", vendor_part(host));
	doctor_foreach (kernel, host->kernels.installed) {
		const char *own = strstr(doctor_prebuilt_package(host, any, kernel), KMOD);

		if (doctor_after(id, doctor_format("%s-%s-", vendor_part(host),
						   name_part(kernel->release))) &&
		    !doctor_equal(id, own + strlen(KMOD)))
			return doctor_format("this machine has %s", kernel_title(kernel));
	}
	return NULL;
}

void doctor_rule_kmods_fit(DoctorReport *report, DoctorIncomings packages)
{
	doctor_foreach (package, packages) {
		const char *id = doctor_after(package->name, "gpu-stack-driver-")
					 ? strstr(package->name, KMOD)
					 : NULL;
		const char *why = id && !package->replaces
					  ? why_misfit(report->host, id + strlen(KMOD))
					  : NULL;

		if (why)
			doctor_add_finding(
				report, "module-for-other-kernel", DOCTOR_REFUSE,
				doctor_format("%s is for another kernel: %s.", package->name, why),
				"This names the package for each kernel:\ngpu-doctor module");
	}
}
