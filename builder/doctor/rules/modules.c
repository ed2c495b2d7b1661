/* Judges whether the kernel module will build. */
#include "builder/doctor/rules/configuration.h"
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/rules.h"

static const char *role_of(const DoctorHost *host, const DoctorKernel *kernel)
{
	if (kernel == host->kernels.running)
		return "";
	return kernel == host->kernels.next ? ", which boots next," : ", which is also installed,";
}

/* The kernel that boots next decides; the running one matters until then. */
DoctorLevel doctor_kernel_level(const DoctorHost *host, const DoctorKernel *kernel, bool sure)
{
	if (kernel == host->kernels.next)
		return sure ? DOCTOR_REFUSE : DOCTOR_WARN;
	return kernel == host->kernels.running ? DOCTOR_WARN : DOCTOR_INFO;
}

static void check_limits(DoctorReport *report, DoctorDriver driver, const DoctorKernel *kernel)
{
	const DoctorHost *host = report->host;
	DoctorAnswer answer =
		doctor_compat_kernel_for_driver(&host->tables, kernel->release, driver);
	DoctorLevel level = doctor_kernel_level(host, kernel, answer.confirmed);

	if (answer.support == DOCTOR_TOO_NEW)
		doctor_add_finding(
			report, "kernel-too-new", level,
			doctor_format("Kernel %s%s is too new for driver %s, which %s up to Linux "
				      "%s.",
				      kernel->release, role_of(host, kernel), driver.version,
				      answer.confirmed ? "builds" : "probably builds only",
				      answer.limit),
			"Use a later driver, or an earlier kernel.");
	else if (answer.support == DOCTOR_TOO_OLD)
		doctor_add_finding(
			report, "kernel-too-old", level,
			doctor_format("Kernel %s%s is too old for driver %s, which asks for Linux "
				      "%s or later.",
				      kernel->release, role_of(host, kernel), driver.version,
				      answer.limit),
			"Use an earlier driver, or a later kernel.");
}

void doctor_rule_driver_fits_kernels(DoctorReport *report, DoctorDriver driver)
{
	const DoctorKernels *kernels = &report->host->kernels;

	doctor_foreach (kernel, kernels->installed) {
		if (!driver.prebuilt)
			check_limits(report, driver, kernel);
		else if (kernel == kernels->next)
			doctor_rule_kernel_has_prebuilt(report, driver, kernel);
		if (kernel == kernels->next)
			doctor_rule_kernel_suits_driver(report, kernel, driver, DOCTOR_REFUSE);
	}
}

/* Only a deb's version tells two builds of one release apart. */
bool doctor_has_other_builds_modules(const DoctorHost *host, const DoctorKernel *kernel)
{
	bool has_some = false;

	if (!host->driver.prebuilt || !kernel->package_version)
		return false;

	const char *own = doctor_prebuilt_package(host, doctor_host_driver(host), kernel);

	doctor_foreach (kmod, host->installed.kmods) {
		if (doctor_equal(kmod->name, own))
			return false;
		has_some |= doctor_equal(kmod->kernel, kernel->release) &&
			    doctor_equal(kmod->version, host->driver.version);
	}
	return has_some;
}

const char *doctor_rebuild_command(const DoctorHost *host, const DoctorKernel *kernel)
{
	const char *build = host->driver.origin == DOCTOR_FROM_GPU_STACK
				    ? "sudo " DOCTOR_BUILD_MODULES
				    : doctor_format("sudo dkms autoinstall -k %s",
						    doctor_shell_word(kernel->release));

	if (kernel->has_headers)
		return build;
	return doctor_format("%s\n%s", doctor_headers_command(host, kernel->release), build);
}

static bool adds_package_like(const DoctorRequest *request, const char *part)
{
	doctor_foreach (name, request->added)
		if (doctor_contains(*name, part))
			return true;
	return false;
}

/* This only warns, because a before-install script cannot see what else its transaction brings. */
static void check_headers(DoctorReport *report, const DoctorRequest *request,
			  const DoctorKernel *kernel)
{
	const DoctorHost *host = report->host;
	DoctorStrings packages = doctor_header_packages(host, kernel->release);
	bool coming = host->system.manager == DOCTOR_APT
			      ? doctor_has(request->added, packages.items[0])
			      : adds_package_like(request, "kernel") &&
					adds_package_like(request, "-devel");

	if (!kernel->has_headers && !coming)
		doctor_add_finding(
			report, "headers-missing", doctor_kernel_level(host, kernel, false),
			doctor_format("Kernel %s%s has no headers, so it gets no module.",
				      kernel->release, role_of(host, kernel)),
			doctor_format("Install them:\n%s",
				      doctor_headers_command(host, kernel->release)));
}

static void check_compiler(DoctorReport *report, const DoctorRequest *request,
			   const DoctorKernel *kernel)
{
	const DoctorHost *host = report->host;
	const DoctorRow *distro =
		doctor_distro_row(&host->tables, host->system.family, host->system.release);
	/* dkms brings the distribution's compiler. */
	const char *usual = host->toolkits.gcc.version ? host->toolkits.gcc.version
						       : doctor_cell(distro, "gcc");

	if (!kernel->compiler || !usual)
		return;

	const char *needed = doctor_gcc_series(kernel->compiler);
	const char *package = doctor_format("gcc-%s", needed);

	if (doctor_version_compare_to_limit(usual, needed) == 0 ||
	    doctor_has(request->added, package))
		return;
	doctor_foreach (other, host->toolkits.other_compilers)
		if (doctor_version_compare_to_limit(other->version, needed) == 0)
			return;
	if (doctor_equal(host->system.family, "rhel"))
		package = doctor_format(host->system.manager == DOCTOR_YUM ? "devtoolset-%s-gcc"
									   : "gcc-toolset-%s-gcc",
					needed);
	else if (host->system.manager != DOCTOR_APT)
		package = doctor_format("gcc%s", needed);
	doctor_add_finding(
		report, "kernel-compiler", doctor_kernel_level(host, kernel, false),
		doctor_format("Kernel %s was built with gcc %s, and the system's is %s: the "
			      "module may not build.",
			      kernel->release, kernel->compiler, usual),
		doctor_format("Install the kernel's compiler:\n%s",
			      doctor_install_command(host, package)));
}

void doctor_rule_module_can_build(DoctorReport *report, const DoctorRequest *request)
{
	const DoctorHost *host = report->host;
	DoctorDkmsSource dkms = doctor_missing_dkms_source(host);

	if (!host->kernels.installed.count)
		doctor_add_finding(
			report, "no-kernel", DOCTOR_WARN,
			"There is no kernel in /lib/modules, so no module is built now.",
			"Install a kernel with its headers; DKMS then builds the module.");
	doctor_foreach (kernel, host->kernels.installed) {
		if (kernel != host->kernels.running && kernel != host->kernels.next)
			continue;
		check_headers(report, request, kernel);
		check_compiler(report, request, kernel);
	}
	if (dkms.command && !doctor_has(request->added, "dkms"))
		doctor_add_finding(report, "dkms-missing", DOCTOR_WARN,
				   doctor_format("The driver needs dkms, which comes from %s, and "
						 "%s is not enabled.",
						 dkms.name, dkms.name),
				   doctor_format("Enable %s:\n%s", dkms.name, dkms.command));
}

DoctorReport doctor_check_headers(const DoctorHost *host, const char *release)
{
	DoctorReport report = { .host = host };
	DoctorRequest nothing = { 0 };

	doctor_foreach (kernel, host->kernels.installed)
		if (doctor_equal(kernel->release, release))
			check_headers(&report, &nothing, kernel);
	/* Whoever asks about a kernel wants to hear of it, whether or not it boots next. */
	doctor_foreach (finding, report.findings)
		finding->level = DOCTOR_WARN;
	return report;
}
