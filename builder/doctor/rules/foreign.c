/* Judges whether our driver may take the place of another packager's, and what would be lost. */
#include "builder/doctor/facts/foreign.h"

#include "builder/doctor/base/version.h"
#include "builder/doctor/rules/rules.h"

/*
 * Our packages declare conflicts with the others', so the package manager normally replaces them.
 * A before-install script must not refuse: rpm would still erase the old driver.
 */
static void check_staying_driver(DoctorReport *report, const DoctorRequest *request)
{
	const DoctorDriverState *driver = &report->host->driver;
	DoctorStrings staying = { 0 };

	doctor_foreach (name, driver->other_packages)
		if (!doctor_has(request->removed, *name))
			doctor_push(&staying, *name);
	if (staying.count)
		doctor_add_finding(
			report, "foreign-driver",
			request->sees_all_changes ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format("Another packager's driver is installed (%s), and cannot "
				      "stay beside ours.",
				      doctor_join(staying, ", ")),
			request->sees_all_changes
				? doctor_format(
					  "To keep it, install only a stack's -toolkit package. "
					  "To replace it, first run:\n%s",
					  doctor_remove_command(report->host, staying))
				: "To keep it, install only a stack's -toolkit package. To replace "
				  "it, read the plan, then apply it:\n" DOCTOR_MIGRATE);
	else if (driver->origin == DOCTOR_FROM_OTHERS && !driver->other_packages.count)
		doctor_add_finding(report, "foreign-driver", DOCTOR_WARN,
				   doctor_format("Driver %s is installed, but not from gpu-stack.",
						 driver->version ? driver->version : "libraries"),
				   "No package owns it. Put its files aside:\n" DOCTOR_MIGRATE);
}

/* A toolkit of someone else that runs now must run on the new driver too. */
static void check_staying_toolkits(DoctorReport *report, const DoctorRequest *request,
				   const char *driver)
{
	const DoctorHost *host = report->host;

	doctor_foreach (toolkit, host->toolkits.installed)
		if (toolkit->origin != DOCTOR_FROM_GPU_STACK && toolkit->version &&
		    host->driver.version && host->driver.origin == DOCTOR_FROM_OTHERS &&
		    doctor_driver_runs_stack(host, host->driver.version, toolkit->version))
			doctor_rule_stack_fits_driver(report, toolkit->version, driver,
						      request->sees_all_changes ? DOCTOR_REFUSE
										: DOCTOR_WARN);
}

static bool adds_part(const DoctorRequest *request, const char *driver, const char *part,
		      const char **name)
{
	*name = doctor_format("gpu-stack-driver-%s%s", doctor_version_prefix(driver, 1), part);
	return doctor_has(request->added, *name);
}

static void check_lost_parts(DoctorReport *report, const DoctorRequest *request, const char *driver)
{
	const DoctorHost *host = report->host;
	bool removes_graphics = false;
	const char *name;

	doctor_foreach (removed, request->removed)
		removes_graphics |= doctor_equal(doctor_foreign_counterpart(*removed), "-graphics");
	if (removes_graphics && host->driver.has_x_server &&
	    !adds_part(request, driver, "-graphics", &name))
		doctor_add_finding(
			report, "graphics-removed",
			host->bus.screen == DOCTOR_SCREEN_ON_NVIDIA ? DOCTOR_REFUSE : DOCTOR_WARN,
			"The other driver's OpenGL and X driver would be removed, and nothing "
			"would take their place.",
			doctor_format(
				"Add %s to the command, or replace every part:\n" DOCTOR_MIGRATE,
				name));
	if (removes_graphics && host->driver.has_32_bit_libraries &&
	    !adds_part(request, driver, "-compat32", &name))
		doctor_add_finding(report, "graphics-removed", DOCTOR_WARN,
				   "The other driver's 32-bit libraries would be removed.",
				   doctor_format("For 32-bit programs:\n%s",
						 doctor_install_command(host, name)));
}

static void check_options(DoctorReport *report)
{
	DoctorStrings lines = { 0 };

	doctor_foreach (line, report->host->configuration.foreign_options)
		doctor_push(&lines, doctor_shell_word(*line));
	if (lines.count)
		doctor_add_finding(
			report, "foreign-options", DOCTOR_WARN,
			"Some module options in /etc/modprobe.d count only for the other "
			"packager's driver.",
			doctor_format("To keep them, run this before the reboot:\nprintf '%%s\\n' "
				      "%s | sudo tee -a /etc/modprobe.d/nvidia-site.conf",
				      doctor_join(lines, " ")));
}

void doctor_rule_foreign_driver(DoctorReport *report, const DoctorRequest *request,
				const char *driver)
{
	check_staying_driver(report, request);
	check_options(report);
	if (!driver)
		return;
	check_staying_toolkits(report, request, driver);
	check_lost_parts(report, request, driver);
}

void doctor_rule_dependants(DoctorReport *report, DoctorStrings dependants)
{
	if (dependants.count)
		doctor_add_finding(
			report, "dependants-removed", DOCTOR_REFUSE,
			doctor_format(
				"Replacing the other packager's packages would also remove %s.",
				doctor_join(dependants, ", ")),
			doctor_format("Keep their driver and install only a stack's -toolkit "
				      "package, or do without those:\n%s",
				      doctor_remove_command(report->host, dependants)));
}
