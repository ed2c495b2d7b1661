/* Judges the machine itself: its distribution, architecture and settings. */
#include "builder/doctor/rules/rules.h"

static void check_client(DoctorReport *report)
{
	static const struct {
		const char *family, *oldest;
	} clients[] = {
		{ "ubuntu", "14.04" }, { "debian", "8" }, { "rhel", "7" }, { "suse", "15" }
	};
	const DoctorSystem *system = &report->host->system;
	bool too_old = system->glibc && doctor_version_compare(system->glibc, "2.17") < 0;

	for (size_t i = 0; i < DOCTOR_COUNT(clients); i++)
		too_old |= doctor_equal(system->family, clients[i].family) && system->release &&
			   doctor_version_compare(system->release, clients[i].oldest) < 0;
	if (!too_old)
		return;

	const char *name = system->description ? system->description : "This system";

	if (doctor_equal(system->family, "rhel") && system->release)
		name = doctor_format("RHEL %s (%s)", doctor_version_prefix(system->release, 1),
				     name);
	doctor_add_finding(
		report, "unsupported-client", DOCTOR_REFUSE,
		doctor_format("%s%s is not a supported client.", name,
			      system->glibc ? doctor_format(", with glibc %s,", system->glibc)
					    : ""),
		"Use Ubuntu 14.04, Debian 8, EL7, SUSE 15 or anything later. Old toolkits are "
		"packaged for those too.");
}

static void check_settings(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	doctor_foreach (problem, host->settings.problems)
		doctor_add_finding(report, "bad-setting", DOCTOR_WARN, *problem,
				   "Correct it; until then it has no effect.");
	/* An image would otherwise get a driver that some of its cards cannot use. */
	if (host->settings.gpus_problem)
		doctor_add_finding(report, "bad-setting",
				   host->bus.is_named ? DOCTOR_REFUSE : DOCTOR_WARN,
				   doctor_format("%s.", host->settings.gpus_problem),
				   "Correct the list of cards.");
	doctor_foreach (override, host->settings.overrides) {
		const char *nearest = doctor_nearest(override->id, doctor_finding_ids());

		if (!doctor_equal(nearest, override->id))
			doctor_add_finding(report, "bad-setting", DOCTOR_WARN,
					   doctor_format("%s: there is no finding '%s'.",
							 override->source, override->id),
					   nearest ? doctor_format("Did you mean '%s'?", nearest)
						   : "List the ids:\ngpu-doctor check --list");
	}
	doctor_foreach (problem, host->table_problems)
		doctor_add_finding(report, "bad-table", DOCTOR_WARN,
				   doctor_format("%s. The built-in table is used.", *problem),
				   "Reinstall the package gpu-stack-catalog.");
}

static void check_architecture(DoctorReport *report)
{
	const DoctorSystem *system = &report->host->system;
	DoctorStrings served = { 0 };

	gs_architecture_foreach (each)
		doctor_push(&served, gs_architectures[each].name);
	if (system->jetson)
		doctor_add_finding(report, "unsupported-architecture", DOCTOR_REFUSE,
				   doctor_format("This system is a Jetson (%s), and the packages "
						 "for Arm are for servers.",
						 system->jetson),
				   "A Jetson takes its driver and CUDA from NVIDIA's JetPack.");
	else if (system->architecture && !doctor_has(served, system->architecture))
		doctor_add_finding(report, "unsupported-architecture", DOCTOR_REFUSE,
				   doctor_format("This system is %s, and the packages are for %s.",
						 system->architecture,
						 doctor_join(served, " and ")),
				   "Install a 64-bit x86 or Arm system, or use NVIDIA's packages "
				   "for this one.");
}

static void report_unreleased(DoctorReport *report, const char *product, const char *version,
			      DoctorAnswer answer)
{
	if (doctor_compat_objects(answer))
		doctor_add_finding(report, DOCTOR_WRONG_ARCHITECTURE,
				   answer.confirmed ? DOCTOR_REFUSE : DOCTOR_WARN,
				   doctor_format("NVIDIA has not released %s %s for %s servers.",
						 product, version,
						 doctor_host_architecture(report->host)->name),
				   doctor_format("Use %s %s or later.", product, answer.limit));
}

void doctor_rule_releases_exist(DoctorReport *report, DoctorStrings stacks, const char *driver)
{
	const DoctorHost *host = report->host;
	const DoctorTables *tables = &host->tables;

	/* Each architecture has a catalog of its own, so what is on offer exists, if as a preview.
	 */
	doctor_foreach (stack, stacks)
		if (!doctor_catalog_stack(&host->offered, doctor_version_prefix(*stack, 2)))
			report_unreleased(report, "CUDA", *stack,
					  doctor_compat_cuda_for_architecture(
						  tables, *stack, tables->architecture));
	if (driver && !doctor_drivers_matching(host->offered.drivers, driver).count)
		report_unreleased(report, "driver", driver,
				  doctor_compat_driver_for_architecture(tables, driver,
									tables->architecture));
}

void doctor_rule_system(DoctorReport *report)
{
	check_settings(report);
	check_client(report);
	check_architecture(report);
}
