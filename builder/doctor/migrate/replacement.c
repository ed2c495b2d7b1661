/* This file finds out whether the repository has a driver to put in the place of another. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/migrate/plan.h"
#include "builder/doctor/rules/rules.h"

/* An install goes on after these warnings, but it may then end without a module. */
#define DOUBTS "kernel-too-new kernel-too-old headers-missing no-kernel dkms-missing"

const char *doctor_why_no_replacement(const DoctorHost *host)
{
	DoctorChoice choice = doctor_choose_driver(host, host->installed.stacks, NULL);
	DoctorRequest request = { .driver = choice.driver };
	DoctorReport report = { .host = host };
	DoctorStrings lines = { 0 };

	if (!doctor_exists(host->root, DOCTOR_CATALOG))
		return "This machine uses no gpu-stack repository; run its setup.sh.";
	if (!choice.fits)
		return doctor_why_none_fits(choice);
	doctor_rule_system(&report);
	doctor_rule_driver_fits_kernels(&report, choice.driver);
	if (!choice.driver.prebuilt)
		doctor_rule_module_can_build(&report, &request);
	doctor_rule_signing_key(&report, choice.driver.prebuilt);
	doctor_foreach (finding, report.findings)
		if (finding->level == DOCTOR_REFUSE ||
		    (finding->level == DOCTOR_WARN &&
		     doctor_has(doctor_words(DOUBTS), finding->id)))
			doctor_push(&lines,
				    doctor_format("%s %s", finding->message, finding->remedy));
	if (!lines.count)
		return NULL;
	return doctor_format("The repository's driver %s would not work yet.\n%s",
			     choice.driver.version, doctor_join(lines, "\n"));
}

const char *doctor_driver_stays(const char *why)
{
	return doctor_format("The driver cannot be removed, so nothing is migrated. %s\n--keep "
			     "driver migrates only the rest.",
			     why);
}
