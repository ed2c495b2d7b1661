#include "builder/doctor/rules/branch.h"

#include "builder/doctor/rules/outside.h"

#define END_OF_LIFE "branch-end-of-life"

static void report_doubt(DoctorReport *report, const char *id, const char *message)
{
	doctor_add_finding(report, id, DOCTOR_WARN, message,
			   "Read NVIDIA's notes on that release, and after the install try it with "
			   "gpu-doctor test.");
}

static void check_card(DoctorReport *report, DoctorCard card, const char *driver)
{
	/* A card without any row has its own finding, and so has one that the driver omits. */
	if (card.chip && !doctor_catalog_gpus(&report->host->offered, driver).count &&
	    doctor_compat_driver_for_card(driver, card.chip, false).support == DOCTOR_NOT_IN_TABLES)
		report_doubt(report, "gpu-unknown",
			     doctor_format("The compatibility tables do not say whether driver %s "
					   "drives the %s.",
					   driver, card.label));
}

void doctor_rule_branch_known(DoctorReport *report, DoctorDriver driver)
{
	const DoctorHost *host = report->host;
	const DoctorKernel *kernel = driver.prebuilt ? NULL : host->kernels.next;

	if (!driver.version)
		return;
	if (!doctor_branch_row(&host->tables, driver.version))
		report_doubt(
			report, "branch-unknown",
			doctor_format("The branch of driver %s is not in the compatibility tables, "
				      "so only the limits of other branches are checked.",
				      driver.version));
	else if (kernel &&
		 doctor_compat_kernel_for_driver(&host->tables, kernel->release, driver).support ==
			 DOCTOR_NOT_IN_TABLES)
		report_doubt(report, "branch-unknown",
			     doctor_format("Kernel %s is later than any that driver %s is known to "
					   "build on.",
					   kernel->release, driver.version));
	doctor_foreach (card, doctor_cards(host))
		check_card(report, *card, driver.version);
}

static DoctorDrivers supported_after(const DoctorHost *host, DoctorDrivers drivers,
				     const char *version)
{
	DoctorDrivers supported = { 0 };

	doctor_foreach (driver, drivers)
		if (doctor_version_compare(driver->version, version) > 0 &&
		    !doctor_support_has_ended(&host->tables, driver->version))
			doctor_push(&supported, *driver);
	return supported;
}

/* Returns the branch with the longest support that suits the host, offered or not, or NULL. */
static const char *supported_branch(const DoctorHost *host, const char *version)
{
	const char *best = NULL;

	doctor_foreach (driver,
			supported_after(host, doctor_compat_known_drivers(&host->tables), version))
		if (doctor_driver_fit(host, *driver, (DoctorStrings){ 0 }) != DOCTOR_MISFIT &&
		    (!best || doctor_compare_releases(&host->tables, driver->version, best) < 0))
			best = driver->version;
	return best ? doctor_version_prefix(best, 1) : NULL;
}

static const char *supported_remedy(const DoctorHost *host, const char *version)
{
	const char *elsewhere = doctor_driver_elsewhere(host);
	DoctorDrivers offered = supported_after(host, host->offered.drivers, version);
	DoctorAdvice advice = elsewhere ? (DoctorAdvice){ 0 } : doctor_advise_move(host, offered);

	if (advice.possible)
		return doctor_format("Change to driver %s, and reboot when running jobs have "
				     "ended:\n%s",
				     advice.driver.version, doctor_join(advice.commands, "\n"));

	const char *branch = supported_branch(host, version);

	if (!branch)
		return doctor_format("No supported branch is known to suit this host's cards and "
				     "kernel. %s",
				     doctor_how_to_accept(END_OF_LIFE));
	if (elsewhere)
		return doctor_format("Branch %s is supported. %s", branch, elsewhere);
	offered = doctor_drivers_matching(offered, branch);
	if (offered.count)
		return doctor_why_no_move(host, offered);
	return doctor_format("Ask the repository's administrator to publish a driver of branch %s.",
			     branch);
}

void doctor_rule_branch_supported(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	/* The libraries in a container's image need not be those of its host's driver. */
	bool goes_by_module = host->system.place == DOCTOR_CONTAINER || !host->driver.version;
	const char *version =
		goes_by_module && host->driver.loaded ? host->driver.loaded : host->driver.version;

	if (!version)
		return;
	report->life_cycle = doctor_life_cycle(&host->tables, version);
	if (!report->life_cycle.has_ended)
		return;

	const char *end = report->life_cycle.end;
	bool is_sure = end && doctor_confirmed(doctor_branch_row(&host->tables, version), "eol");

	doctor_add_risk(report, END_OF_LIFE,
			doctor_format("NVIDIA's support for the branch of driver %s %sended %s. "
				      "Expect no more security fixes for it.",
				      version, is_sure ? "" : "probably ",
				      end ? doctor_format("in %s", end)
					  : "before that for later branches did"),
			supported_remedy(host, version));
}
