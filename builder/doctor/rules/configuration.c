/* Judges the configuration that surrounds the driver. */
#include "builder/doctor/rules/configuration.h"

#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/rules.h"

#define PRESERVE "NVreg_PreserveVideoMemoryAllocations"
#define NOTIFIERS "NVreg_UseKernelSuspendNotifiers"

/* From branch 595 the open modules can hear of a suspend from the kernel, and from 615 they do. */
static bool uses_notifiers(const DoctorHost *host)
{
	const char *value = doctor_configured_option(host, NOTIFIERS).value;

	if (!doctor_equal(host->driver.module, DOCTOR_OPEN) || !host->driver.version ||
	    !doctor_version_at_least(host->driver.version, "595"))
		return false;
	if (!value)
		value = doctor_loaded_option(host, NOTIFIERS);
	return value ? doctor_is_number(value, 1)
		     : doctor_version_at_least(host->driver.version, "615");
}

static const char *sleep_remedy(const DoctorSleep *sleep, DoctorModuleOption option)
{
	const char *units = doctor_join(sleep->units, " ");

	if (doctor_has(sleep->units, DOCTOR_SUSPEND_UNIT))
		return doctor_format("Enable NVIDIA's sleep units:\nsudo systemctl unmask %s\n"
				     "sudo systemctl enable %s",
				     units, units);
	return doctor_is_number(option.value, 1)
		       ? doctor_option_remedy(option, "0")
		       : "No file sets it now. Rebuild the initramfs if the module loads from "
			 "there, and reboot.";
}

static void check_sleep(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorSleep *sleep = &host->configuration.sleep;
	DoctorModuleOption option = doctor_configured_option(host, PRESERVE);
	bool is_configured = doctor_is_number(option.value, 1);

	if (sleep->is_forbidden || sleep->tells_driver || uses_notifiers(host) ||
	    (!is_configured && !doctor_is_number(doctor_loaded_option(host, PRESERVE), 1)))
		return;
	doctor_add_finding(report, "sleep-units", DOCTOR_WARN,
			   doctor_format("%s has " PRESERVE "=1 and " DOCTOR_SUSPEND_UNIT
					 " is not enabled, so the machine cannot suspend.",
					 is_configured ? doctor_directive_place(option.directive)
						       : "The loaded module"),
			   sleep_remedy(sleep, option));
}

/* Returns why containers cannot use the file, or NULL. */
static const char *why_stale(const DoctorHost *host, const DoctorCdiSpec *spec)
{
	doctor_foreach (library, spec->libraries) {
		const char *name = doctor_base_name(library->path);

		if (host->driver.version && library->version &&
		    (doctor_after(name, "libcuda.so.") || doctor_after(name, "libnvidia-ml.so.")))
			return doctor_format("names the libraries of driver %s, not %s",
					     library->version, host->driver.version);
	}
	doctor_foreach (library, spec->libraries)
		if (library->is_missing)
			return doctor_format("names %s, which is gone", library->path);
	return spec->missing ? doctor_format("names %s, which is gone", spec->missing) : NULL;
}

/* Returns another file in /run that describes the GPUs, or NULL. */
static const char *find_twin(const DoctorHost *host, const DoctorCdiSpec *spec)
{
	doctor_foreach (other, host->configuration.cdi_specs)
		if (other != spec && !doctor_after(other->path, "/etc/") &&
		    doctor_equal(other->kind, spec->kind))
			return other->path;
	return NULL;
}

static const char *cdi_remedy(const DoctorHost *host, const DoctorCdiSpec *spec)
{
	if (spec->is_ours)
		return doctor_equal(host->driver.loaded, host->driver.libcuda)
			       ? "Bring it up to date:\nsudo gpu-doctor cdi --write"
			       : "Remove it. The next boot writes it again:\nsudo "
				 "rm " DOCTOR_CDI_FILE;
	if (!doctor_equal(spec->kind, DOCTOR_CDI_KIND))
		return "Restart the program that wrote it, such as Kubernetes' device plugin.";
	return doctor_format(
		"%s it:\nsudo nvidia-ctk cdi generate %s",
		host->driver.origin == DOCTOR_FROM_GPU_STACK
			? "Delete it, so that gpu-stack's own file takes over, or regenerate"
			: "Regenerate",
		doctor_shell_word(doctor_format("--output=%s", spec->path)));
}

static void check_cdi(DoctorReport *report, const DoctorCdiSpec *spec)
{
	const char *why = why_stale(report->host, spec), *twin = find_twin(report->host, spec);
	bool is_idle = twin && doctor_after(spec->path, "/etc/");

	if (!why && twin && spec->is_ours)
		why = doctor_format("names the same devices as %s", twin);
	if (!why)
		return;
	doctor_add_finding(report, "cdi-stale", is_idle ? DOCTOR_INFO : DOCTOR_WARN,
			   doctor_format("%s %s%s.", spec->path, why,
					 is_idle ? ", but a file in /run/cdi overrides it"
						 : ", so containers cannot get the GPU through it"),
			   cdi_remedy(report->host, spec));
}

/* Whether this host's own modprobe loads the driver. */
static bool loads_modules(const DoctorHost *host)
{
	return host->system.place != DOCTOR_WSL && host->driver.origin != DOCTOR_FROM_OUTSIDE &&
	       !doctor_driver_is_managed(host);
}

/* Where the driver runs, or the module is built, that settles the matter. */
static void check_next_kernel(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorKernel *next = host->kernels.next;
	DoctorDriver driver = doctor_host_driver(host);
	DoctorLevel worst = doctor_blocking_level(host, false);

	if (!next || (host->driver.loaded && next == host->kernels.running))
		return;
	driver.prebuilt |= next->module_path != NULL;
	doctor_rule_kernel_takes_modules(report, next, !driver.prebuilt, worst);
	if (driver.version)
		doctor_rule_kernel_suits_driver(report, next, driver, worst);
}

static void check_loading(DoctorReport *report)
{
	doctor_rule_modules_blocked(report, false);
	doctor_rule_module_options(report, doctor_host_driver(report->host), false);
	check_next_kernel(report);
}

bool doctor_configuration_blocks(const DoctorHost *host)
{
	DoctorReport trial = { .host = host };

	check_loading(&trial);
	return doctor_count_findings(&trial, DOCTOR_REFUSE) > 0;
}

void doctor_rule_configuration(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	if (host->system.place == DOCTOR_CONTAINER)
		return;
	if (loads_modules(host)) {
		check_loading(report);
		check_sleep(report);
		doctor_rule_grace_memory(report);
	}
	doctor_foreach (spec, host->configuration.cdi_specs)
		check_cdi(report, spec);
}

void doctor_rule_configuration_allows(DoctorReport *report, DoctorDriver driver)
{
	const DoctorHost *host = report->host;

	doctor_rule_modules_blocked(report, true);
	doctor_rule_module_options(report, driver, true);
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel == host->kernels.running || kernel == host->kernels.next)
			doctor_rule_kernel_takes_modules(
				report, kernel, !driver.prebuilt,
				doctor_kernel_level(host, kernel,
						    host->driver.origin != DOCTOR_FROM_GPU_STACK));
}
