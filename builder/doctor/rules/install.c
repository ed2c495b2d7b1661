/* Judges whether stacks, toolkits or a driver may be installed on a host. */
#include "builder/doctor/rules/addons.h"
#include "builder/doctor/rules/branch.h"
#include "builder/doctor/rules/outside.h"
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/room.h"
#include "builder/doctor/rules/security.h"

/* Returns the end of a remedy's sentence: a colon and the install command, or else a full stop. */
static const char *toolkit_command(const DoctorHost *host, DoctorStrings stacks)
{
	DoctorStrings packages = { 0 };

	if (!stacks.count)
		stacks = doctor_words(doctor_best_stack(
			host,
			host->driver.origin == DOCTOR_FROM_OUTSIDE ? host->driver.version : NULL));
	doctor_foreach (stack, stacks)
		doctor_push(&packages, doctor_format("gpu-stack-%s-toolkit",
						     doctor_version_prefix(*stack, 2)));
	if (!packages.count)
		return ".";
	return doctor_format(":\n%s", doctor_install_command(host, doctor_join(packages, " ")));
}

static bool keeps_driver(const DoctorHost *host, const DoctorRequest *request)
{
	return !request->driver.version && (host->driver.origin == DOCTOR_FROM_GPU_STACK ||
					    host->driver.origin == DOCTOR_FROM_OUTSIDE);
}

/* Where either flavour would do, the modules that exist decide. */
static DoctorDriver with_prebuilt_flavour(const DoctorHost *host, DoctorDriver driver)
{
	DoctorDriver open = { driver.version, DOCTOR_OPEN, true };

	if (!driver.module && !doctor_prebuilt_covers_host(host, driver) &&
	    doctor_prebuilt_covers_host(host, open) && doctor_takes_prebuilt(host, open) &&
	    doctor_driver_fit(host, open, (DoctorStrings){ 0 }) != DOCTOR_MISFIT)
		return open;
	return driver;
}

/* Returns the driver that the stacks would run on. It has no version when nothing says which. */
static DoctorDriver find_driver(const DoctorHost *host, const DoctorRequest *request)
{
	const char *wanted = request->driver.version;

	if (keeps_driver(host, request))
		return doctor_host_driver(host);
	if (wanted && !doctor_equal(doctor_version_prefix(wanted, 1), wanted))
		return with_prebuilt_flavour(host, request->driver);

	DoctorDrivers candidates = doctor_drivers_matching(host->offered.drivers, wanted);

	if (!candidates.count)
		candidates =
			doctor_drivers_matching(doctor_compat_known_drivers(&host->tables), wanted);
	if (request->driver.module)
		doctor_foreach (driver, candidates)
			driver->module = request->driver.module;

	DoctorDriver best = doctor_best_driver(host, candidates, request->stacks);

	return best.version ? best : request->driver;
}

/* A switch of driver must not break a stack that works now. */
static void check_installed_stacks(DoctorReport *report, const DoctorRequest *request,
				   const char *driver)
{
	const DoctorHost *host = report->host;
	const char *current = host->driver.version;

	doctor_foreach (stack, host->installed.stacks) {
		const char *series = doctor_version_prefix(*stack, 2);
		bool changes =
			doctor_has(request->removed, doctor_format("gpu-stack-%s-runtime", series));

		doctor_foreach (wanted, request->stacks)
			changes |= doctor_version_compare_to_limit(*wanted, series) == 0;
		doctor_foreach (wanted, request->toolkits)
			changes |= doctor_version_compare_to_limit(*wanted, series) == 0;
		if (!changes)
			doctor_rule_stack_fits_driver(
				report, *stack, driver,
				current && doctor_driver_runs_stack(host, current, *stack)
					? DOCTOR_REFUSE
					: DOCTOR_WARN);
	}
}

static void check_fit(DoctorReport *report, const DoctorRequest *request, DoctorDriver driver)
{
	const DoctorHost *host = report->host;
	size_t first = report->findings.count;
	const char *alternative = NULL;

	if (driver.version && host->driver.origin != DOCTOR_FROM_OUTSIDE)
		doctor_rule_driver_fits_cards(report, driver);
	if (driver.version && !keeps_driver(host, request))
		doctor_rule_driver_fits_kernels(report, driver);
	doctor_foreach (wanted, request->stacks) {
		const char *stack = doctor_resolve_stack(host, *wanted, driver.version);

		doctor_rule_stack_fits_cards(report, stack, DOCTOR_REFUSE);
		if (driver.version)
			doctor_rule_stack_fits_driver(report, stack, driver.version, DOCTOR_REFUSE);
	}
	for (size_t i = first; i < report->findings.count; i++) {
		DoctorFinding *finding = &report->findings.items[i];

		if (finding->level != DOCTOR_REFUSE || host->driver.origin == DOCTOR_FROM_OUTSIDE)
			continue;
		if (!alternative)
			alternative = doctor_alternative(host, request->stacks);
		if (alternative)
			finding->remedy = doctor_format("%s %s", finding->remedy, alternative);
	}
}

static void check_new_driver(DoctorReport *report, const DoctorRequest *request,
			     DoctorDriver driver)
{
	const DoctorHost *host = report->host;

	if (!request->driver.version && host->offered.stacks.count && !host->offered.drivers.count)
		doctor_add_finding(
			report, "no-driver-offered", DOCTOR_WARN,
			"The repository offers no driver.",
			doctor_format("Add a driver's runfile to it, or install only the toolkit%s",
				      toolkit_command(host, request->stacks)));
	doctor_rule_branch_known(report, driver);
	doctor_rule_new_driver_secure(report, driver);
	doctor_rule_runfile_driver(report);
	doctor_rule_foreign_driver(report, request, driver.version);
	if (driver.version)
		doctor_rule_module_setting(report, driver, DOCTOR_REFUSE);
	if (!driver.prebuilt)
		doctor_rule_module_can_build(report, request);
	doctor_rule_signing_key(report, driver.prebuilt);
	doctor_rule_configuration_allows(report, driver);
	doctor_rule_display(report, request);
	doctor_rule_compat_library(report, driver.version, DOCTOR_WARN);
	if (driver.version)
		doctor_rule_fabric_allows(report, request, driver.version);
	if (host->system.place != DOCTOR_MACHINE)
		return;
	doctor_foreach (gpu, host->bus.gpus)
		if (doctor_equal(gpu->bound_to, "nouveau"))
			doctor_add_finding(
				report, "nouveau-loaded", DOCTOR_WARN,
				"nouveau holds an NVIDIA card. The packages turn it off from the "
				"next boot.",
				"Reboot after the install.");
}

static void check_toolkit(DoctorReport *report, const char *stack, bool with_gpu)
{
	const char *series = doctor_version_prefix(stack, 2);
	const char *cudnn = doctor_offered_addon(report->host, series, "cudnn");

	doctor_rule_stack_fits_system(report, stack);
	if (cudnn && with_gpu)
		doctor_rule_cudnn_fits(report, cudnn, series);
}

static const char *why_no_second_driver(const DoctorHost *host)
{
	const DoctorManagedDriver *managed = &host->driver.managed;

	if (managed->folder)
		return doctor_format("The driver below %s is managed by %s, and a second one would "
				     "compete with it for the cards.",
				     managed->folder, managed->owner);
	if (host->system.place == DOCTOR_WSL)
		return "Under WSL the driver is Windows's, and a Linux one would hide it.";
	return "This container uses its host's driver, whose files cannot be replaced.";
}

static void check_gpu_access(DoctorReport *report, const DoctorRequest *request)
{
	const DoctorHost *host = report->host;
	const char *toolkit_only = toolkit_command(host, request->stacks);

	if (host->driver.origin == DOCTOR_FROM_OUTSIDE) {
		doctor_add_finding(report, "driver-from-outside",
				   request->driver.version ? DOCTOR_REFUSE : DOCTOR_INFO,
				   why_no_second_driver(host),
				   doctor_format("Install only the toolkit%s", toolkit_only));
		if (!host->driver.windows.is_below ||
		    doctor_rule_windows_lends_gpu(report, DOCTOR_WARN))
			doctor_rule_unknown_driver_version(report);
		return;
	}
	doctor_rule_gpu_present(
		report, doctor_format("To build an image for other machines, name their cards, "
				      "as in GPU_STACK_GPUS=h100. To compile without a GPU, "
				      "install only a stack's -toolkit package%s",
				      toolkit_only));
	doctor_rule_cards(report);
}

DoctorReport doctor_check_kept_driver(const DoctorHost *host, bool brings_parts)
{
	DoctorRequest request = { .brings_parts = brings_parts };
	DoctorReport fit = { .host = host }, parts = { .host = host };

	if (host->driver.origin == DOCTOR_FROM_GPU_STACK)
		check_fit(&fit, &request, doctor_host_driver(host));
	if (doctor_count_findings(&fit, DOCTOR_REFUSE))
		return fit;
	doctor_rule_fabric_kept(&parts, &request);
	return parts;
}

DoctorReport doctor_check_install(const DoctorHost *host, const DoctorRequest *request)
{
	DoctorReport report = { .host = host };
	DoctorDriver driver = { 0 };
	DoctorStrings trees = { 0 }, releases = { 0 };
	bool needs_gpu = request->stacks.count || request->driver.version;
	bool from_outside = host->driver.origin == DOCTOR_FROM_OUTSIDE;
	bool adds_driver = needs_gpu && !from_outside && !keeps_driver(host, request);

	/* An add-on, or a further part of what is installed, asks nothing of the system. */
	if (needs_gpu || request->toolkits.count || !request->lists_packages)
		doctor_rule_system(&report);
	if (needs_gpu) {
		check_gpu_access(&report, request);
		driver = find_driver(host, request);
		if (request->names_modules)
			driver.prebuilt = request->driver.prebuilt;
		else if (adds_driver && driver.version)
			driver.prebuilt = doctor_takes_prebuilt(host, driver);
		if (!from_outside || !request->driver.version)
			check_fit(&report, request, driver);
	}
	if (adds_driver)
		check_new_driver(&report, request, driver);
	else if (needs_gpu)
		doctor_rule_fabric_kept(&report, request);
	if (adds_driver && driver.version && request->driver.version)
		check_installed_stacks(&report, request, driver.version);
	doctor_foreach (stack, request->stacks) {
		doctor_push(&trees, *stack);
		doctor_push(&releases, doctor_resolve_stack(host, *stack, driver.version));
	}
	doctor_foreach (stack, request->toolkits) {
		doctor_push(&trees, *stack);
		doctor_push(&releases, doctor_resolve_stack(host, *stack, host->driver.version));
	}
	for (size_t i = 0; i < releases.count; i++)
		check_toolkit(&report, releases.items[i], i < request->stacks.count);
	/* A transaction's packages exist, and its hook looks at their own architecture. */
	if (!request->sees_all_changes)
		doctor_rule_releases_exist(&report, trees, request->driver.version);
	doctor_rule_dependants(&report, request->dependants);
	if (trees.count)
		doctor_rule_other_toolkits(&report, trees);
	/* In a whole transaction the kernel may change too. */
	if (!request->sees_all_changes)
		doctor_rule_kmods_fit(&report, request->packages);
	doctor_rule_addons_keep_cards(&report, request);
	doctor_rule_room(&report, doctor_install_usage(host, request, releases,
						       adds_driver ? &driver : NULL));
	return report;
}
