#include "builder/doctor/cli/first-install.h"

#include "builder/doctor/base/terminal.h"
#include "builder/doctor/pkgmgr/commands.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/advice.h"

/* Without a driver to install, a toolkit can still be used, or compile for other machines. */
static void suggest_install(const DoctorHost *host, DoctorDriver chosen)
{
	const char *series =
		doctor_best_stack(host, chosen.version ? chosen.version : host->driver.version);
	DoctorStrings packages = { 0 };
	bool can_install = chosen.version && !host->driver.origin;

	if (can_install)
		puts("For the driver alone:\n  sudo gpu-doctor driver --install");
	if (chosen.version)
		packages = doctor_packages_to_name(host, chosen, doctor_words(series));
	else if (series)
		doctor_push(&packages, doctor_format("gpu-stack-%s-toolkit", series));
	if (packages.count)
		printf("%s:\n  %s\n",
		       can_install && !series ? "Or with the package manager" : "Next",
		       doctor_install_command(host, doctor_join(packages, " ")));
}

/* An image is built without its cards, and some of them may need the other flavour. */
static void warn_of_flavour(const DoctorHost *host, DoctorDriver driver)
{
	DoctorStrings left_out = doctor_cards_left_out(host, driver);
	bool open = doctor_equal(driver.module, DOCTOR_OPEN);
	DoctorDriver other = { driver.version, open ? DOCTOR_PROPRIETARY : DOCTOR_OPEN, false };

	if (host->bus.gpus.count || !left_out.count)
		return;
	printf("No GPU is visible, and the %s modules do not drive these: %s.\n", driver.module,
	       doctor_join(left_out, ", "));
	if (doctor_catalog_has(&host->offered, other))
		printf("For those, first run:\n  sudo gpu-doctor driver %s --module %s\n",
		       other.version, other.module);
}

/* Returns why this host takes no driver of ours at all, or NULL if it takes one. */
static const char *reason_for_no_driver(const DoctorReport *check)
{
	const DoctorHost *host = check->host;

	if (host->system.place == DOCTOR_WSL || host->driver.origin == DOCTOR_FROM_OUTSIDE)
		return "This system gets its driver from the machine that it runs on.";
	doctor_foreach (finding, check->findings)
		if (finding->level == DOCTOR_REFUSE && doctor_equal(finding->id, "no-gpu"))
			return "This machine has no NVIDIA GPU, so it needs no driver.";
	return NULL;
}

void doctor_prepare_build(const DoctorHost *host)
{
	DoctorDkmsSource dkms = doctor_missing_dkms_source(host);

	doctor_manager_install_headers(host);
	if (dkms.command)
		printf("The driver needs dkms, which comes from %s. First run:\n  %s\n", dkms.name,
		       dkms.command);
}

static DoctorReport check_driver(const DoctorHost *host, DoctorDriver driver)
{
	DoctorRequest request = { .driver = driver, .names_modules = true, .brings_parts = true };

	return doctor_check_install(host, &request);
}

static void mention_named_cards(const DoctorHost *host)
{
	const DoctorSettings *settings = &host->settings;

	if (host->bus.is_named)
		printf("Choosing for the cards that %s names: %s.\n", settings->gpus_source,
		       doctor_printable(doctor_join(settings->gpus, ", ")));
	else if (settings->gpus.count)
		printf("Choosing for this machine's own cards, and not for those that %s names.\n",
		       settings->gpus_source);
}

bool doctor_announce_choice(const DoctorHost *host, DoctorChoice choice, bool dry_run)
{
	DoctorReport check = check_driver(host, choice.driver);
	const char *reason = choice.driver.version ? reason_for_no_driver(&check) : NULL;

	mention_named_cards(host);
	if (reason || !choice.fits) {
		if (reason)
			puts(reason);
		else
			puts(doctor_why_none_fits(choice));
		suggest_install(host, (DoctorDriver){ 0 });
		return false;
	}
	printf("Driver %s is the choice for this machine.\n", doctor_driver_title(choice.driver));
	warn_of_flavour(host, choice.driver);
	if (!dry_run && !choice.driver.prebuilt)
		doctor_prepare_build(host);
	if (host->driver.origin == DOCTOR_FROM_OTHERS && host->driver.other_packages.count)
		puts("Another packager's driver is installed. To replace it, begin with:\n  sudo "
		     "gpu-doctor migrate");
	/* No other driver would get past these, and the guard would stop the install over them. */
	if (doctor_count_findings(&check, DOCTOR_REFUSE)) {
		puts("Before it can be installed:");
		doctor_print_findings(stdout, &check, DOCTOR_REFUSE);
	}
	suggest_install(host, choice.driver);
	return true;
}

/* Returns whether there is a refusal. */
static bool print_refusals(const DoctorReport *check)
{
	if (!doctor_count_findings(check, DOCTOR_REFUSE))
		return false;
	doctor_print_findings(stderr, check, DOCTOR_REFUSE);
	return true;
}

bool doctor_may_install_first(const DoctorHost *host, DoctorChoice choice, bool named)
{
	DoctorReport check = check_driver(host, choice.driver);

	mention_named_cards(host);
	/* Only `migrate` saves that driver as the way back, and shows what leaves with it. */
	if (host->driver.origin == DOCTOR_FROM_OTHERS) {
		fputs("This machine has a driver that is not from gpu-stack. To replace it, begin "
		      "with:\n  sudo gpu-doctor migrate\n",
		      stderr);
		return false;
	}
	if (!choice.fits && !named && !reason_for_no_driver(&check)) {
		fprintf(stderr, "%s\n", doctor_why_none_fits(choice));
		return false;
	}
	if (print_refusals(&check))
		return false;
	warn_of_flavour(host, choice.driver);
	return true;
}

bool doctor_can_build_first(const DoctorHost *host)
{
	const DoctorKernel *next = host->kernels.next;
	DoctorDkmsSource dkms = doctor_missing_dkms_source(host);
	DoctorReport report = { .host = host };

	if (!host->system.has_dkms)
		return !doctor_fail("the driver needs dkms; first run '%s'",
				    dkms.command
					    ? dkms.command
					    : doctor_install_command(host, DOCTOR_BUILD_TOOLS));
	if (next && !next->has_headers)
		doctor_add_finding(
			&report, "headers-missing", DOCTOR_REFUSE,
			doctor_format("Kernel %s boots next and has no headers, so it would get no "
				      "module.",
				      next->release),
			doctor_format("Install them:\n%s",
				      doctor_headers_command(host, next->release)));
	doctor_log_overrides(&report);
	return !print_refusals(&report);
}
