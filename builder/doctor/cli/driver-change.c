#include "builder/doctor/cli/driver-change.h"

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/cli/first-install.h"
#include "builder/doctor/move/autoremove.h"
#include "builder/doctor/move/condition.h"
#include "builder/doctor/move/move.h"
#include "builder/doctor/move/renewal.h"
#include "builder/doctor/move/way-back.h"
#include "builder/doctor/pkgmgr/commands.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/fabric-parts.h"
#include "builder/doctor/rules/prebuilt.h"

static void print_incomplete_updates(const DoctorHost *host, const DoctorHolds *holds)
{
	DoctorStrings lacking = { 0 };

	doctor_foreach (update, host->offered.drivers)
		if (holds->follow && holds->release &&
		    doctor_version_major(update->version) == doctor_version_major(holds->release) &&
		    doctor_version_compare(update->version, holds->release) > 0 &&
		    !doctor_fabric_can_follow(host, update->version))
			doctor_push_once(&lacking, update->version);
	doctor_foreach (version, lacking)
		printf("Driver %s lacks a part that this machine needs, and is held back.\n",
		       *version);
}

/* The driver's line comes last, for scripts and for whoever reads only the end. */
void doctor_print_holds(const DoctorHost *host, DoctorPreference preference)
{
	DoctorHolds holds = doctor_holds_plan(host, preference);

	doctor_foreach (stack, holds.stacks)
		doctor_foreach (version, stack->too_new)
			if (doctor_has(host->offered.stacks, *version))
				printf("CUDA %s needs a newer driver and is held back.\n",
				       *version);
	doctor_foreach (limit, holds.addons) {
		const char *held = doctor_addon_held_back(host, limit);

		if (held)
			puts(held);
	}
	print_incomplete_updates(host, &holds);
	if (holds.installed)
		printf("Driver %s is installed and %s.\n", doctor_driver_title(holds.driver),
		       holds.follow ? "follows the updates of its branch" : "held");
}

DOCTOR_MUST_CHECK static int refuse_unoffered(const DoctorHost *host, DoctorPreference preference)
{
	DoctorStrings offered = { 0 };

	doctor_foreach (driver, host->offered.drivers)
		doctor_push(&offered, doctor_format("%s (%s)", driver->version, driver->module));
	return doctor_fail("the repository has no %s%sdriver%s%s; it offers %s",
			   preference.module ? preference.module : "", preference.module ? " " : "",
			   preference.version ? " " : "",
			   preference.version ? preference.version : "",
			   offered.count ? doctor_join(offered, ", ") : "none");
}

DOCTOR_MUST_CHECK static bool passes_check(const DoctorHost *host, DoctorDriver driver,
					   bool dry_run)
{
	DoctorRequest request = { .driver = driver, .names_modules = true, .brings_parts = true };
	DoctorReport report = doctor_check_install(host, &request);
	bool passes = !doctor_count_findings(&report, DOCTOR_REFUSE);

	if (passes && !dry_run)
		doctor_log_overrides(&report);
	doctor_print_findings(stderr, &report, passes ? DOCTOR_WARN : DOCTOR_REFUSE);
	return passes;
}

bool doctor_review_kept_driver(const DoctorHost *host, bool brings_parts)
{
	DoctorReport report = doctor_check_kept_driver(host, brings_parts);
	bool fits = !doctor_count_findings(&report, DOCTOR_REFUSE);

	doctor_print_findings(stderr, &report, fits ? DOCTOR_WARN : DOCTOR_REFUSE);
	return fits;
}

/* Tells whether the preference names exactly that driver's release, and no other flavour. */
static bool names_driver(DoctorPreference preference, DoctorDriver driver)
{
	return doctor_equal(preference.version, driver.version) &&
	       (!preference.module || doctor_equal(preference.module, driver.module));
}

/* Reads the host with the catalog renewed, unless the driver that is asked for is on the host. */
static DoctorHost *host_with_offers(const DoctorDriverOptions *options, DoctorDriver present)
{
	DoctorDriver kept = doctor_way_back_driver(DOCTOR_PREVIOUS);

	if (options->dry_run)
		puts("Using the cached list of drivers, which a real run updates first.");
	else if (!names_driver(options->preference, kept) &&
		 !doctor_renew_catalog(doctor_host_gather("")))
		puts("The list of drivers could not be updated; using the cached one.");

	DoctorHost *host = doctor_host_gather("");

	if (names_driver(options->preference, present) &&
	    !doctor_catalog_has(&host->offered, present))
		doctor_push(&host->offered.drivers, present);
	if (names_driver(options->preference, kept) && !doctor_catalog_has(&host->offered, kept))
		doctor_push(&host->offered.drivers, kept);

	DoctorDriverPackages files = { 0 };

	if (names_driver(options->preference, kept) && kept.prebuilt)
		doctor_ignore_failure(doctor_way_back_packages(host, DOCTOR_PREVIOUS, &files));
	doctor_foreach (file, files)
		if (doctor_name_parse(file->name).is_kmod)
			doctor_push(&host->offered.kmods,
				    (DoctorKmod){ .name = file->name, .version = file->version });
	return host;
}

DOCTOR_MUST_CHECK static int
choose_first_driver(const DoctorHost *host, const DoctorDriverOptions *options, DoctorChoice choice)
{
	bool named = options->preference.version || options->preference.module;

	if (named && !choice.fits && !passes_check(host, choice.driver, true))
		return doctor_fail("the choice of driver is unchanged");
	/* The check only warns of an installed toolkit that has had no driver to run on. */
	choice.fits |= named;
	if (!options->dry_run && !doctor_holds_save(host, options->preference))
		return DOCTOR_EXIT_FAILURE;

	bool settled = doctor_announce_choice(host, choice, options->dry_run);

	doctor_print_holds(host, options->preference);
	return settled || choice.fits ? DOCTOR_EXIT_OK : DOCTOR_EXIT_FAILURE;
}

DOCTOR_MUST_CHECK static int run_move(const DoctorHost *host, const DoctorDriverOptions *options,
				      DoctorDriver from, DoctorDriver to)
{
	DoctorMoveRequest request = { .from = from,
				      .to = to,
				      .preference = options->preference,
				      .completes = options->installs,
				      .dry_run = options->dry_run,
				      .assume_yes = options->assume_yes };
	int status = doctor_move(host, request);

	if (status != DOCTOR_EXIT_OK || (options->dry_run && !doctor_same_driver(from, to)))
		return status;
	host = doctor_host_gather("");
	if (options->installs && from.version && !options->dry_run)
		doctor_mark_driver_wanted(host);
	doctor_print_holds(host, options->preference);
	return status;
}

DOCTOR_MUST_CHECK static int install_first_driver(const DoctorHost *host,
						  const DoctorDriverOptions *options,
						  DoctorChoice choice)
{
	bool named = options->preference.version || options->preference.module;
	bool builds = !choice.driver.prebuilt && !options->dry_run;

	if (!doctor_may_install_first(host, choice, named))
		return doctor_fail("no driver was installed");
	if (builds) {
		if (!doctor_renewal_begin(host))
			return doctor_fail("no driver was installed");
		doctor_manager_install_build_tools(host);
		doctor_renewal_end(host, false);
		host = doctor_host_gather("");
	}
	if ((builds && !doctor_can_build_first(host)) ||
	    !passes_check(host, choice.driver, options->dry_run))
		return doctor_fail("no driver was installed");
	return run_move(host, options, (DoctorDriver){ 0 }, choice.driver);
}

DOCTOR_MUST_CHECK static int change_driver(const DoctorHost *host,
					   const DoctorDriverOptions *options, DoctorDriver present,
					   DoctorChoice choice)
{
	bool moves = !doctor_same_driver(present, choice.driver);

	bool builds =
		!choice.driver.prebuilt &&
		(!doctor_same_driver(choice.driver, doctor_way_back_driver(DOCTOR_PREVIOUS)) ||
		 (present.prebuilt && !host->system.has_dkms));

	if (moves && !options->dry_run && choice.fits && builds &&
	    doctor_manager_lacks_headers(host) && doctor_renewal_begin(host)) {
		doctor_prepare_build(host);
		doctor_renewal_end(host, false);
		host = doctor_host_gather("");
	}
	if (moves && !passes_check(host, choice.driver, options->dry_run))
		return doctor_fail("driver %s stays", doctor_driver_title(present));
	/* Even a driver that does not fit may be repaired. */
	if (!moves)
		doctor_review_kept_driver(host, options->installs);
	return run_move(host, options, present, choice.driver);
}

/* A release that is asked for by name keeps the kind of modules that it has here, if they will do.
 */
static DoctorChoice keep_modules(const DoctorHost *host, DoctorChoice choice, DoctorDriver known)
{
	if (doctor_same_release(choice.driver, known) && doctor_setting_allows(host, known) &&
	    (!known.prebuilt ||
	     (host->kernels.next && doctor_has_prebuilt(host, known, host->kernels.next))))
		choice.driver = known;
	return choice;
}

/* Asking for the installed release is asking for a repair, so its flavour stays while that fits. */
static DoctorChoice choose_driver(const DoctorHost *host, DoctorPreference preference,
				  DoctorDriver present)
{
	DoctorPreference same = { .version = present.version, .module = present.module };
	DoctorChoice choice = doctor_choose_within(host, preference);
	DoctorDriver kept = doctor_way_back_driver(DOCTOR_PREVIOUS);

	if (names_driver(preference, present) &&
	    (doctor_choose_within(host, same).fits || !choice.fits))
		return keep_modules(host, doctor_choose_within(host, same), present);
	if (names_driver(preference, kept) && !doctor_same_release(kept, present))
		return keep_modules(host, choice, kept);
	return choice;
}

static bool satisfies(DoctorDriver driver, DoctorPreference preference)
{
	return driver.version &&
	       (!preference.version ||
		doctor_version_compare_to_limit(driver.version, preference.version) == 0) &&
	       (!preference.module || doctor_equal(preference.module, driver.module));
}

/* --install may run again and again, so it keeps whatever it is not asked to change. */
static DoctorPreference preference_to_install(const DoctorDriverOptions *options,
					      DoctorPreference recorded, DoctorDriver present)
{
	DoctorPreference asked = options->preference;

	if (satisfies(present, asked) || (!asked.version && !asked.module)) {
		if (options->sets_follow)
			recorded.follow = asked.follow;
		return recorded;
	}
	if (!asked.version)
		asked.version = present.version ? present.version : recorded.version;
	return asked;
}

int doctor_change_driver(const DoctorHost *host, DoctorDriverOptions options,
			 DoctorPreference recorded)
{
	DoctorDriverPackages installed;

	if (!doctor_exists("", DOCTOR_CATALOG))
		return doctor_fail("this machine uses no gpu-stack repository; run its setup.sh");
	if (!doctor_database_list(host, &installed))
		return DOCTOR_EXIT_FAILURE;

	DoctorDriver present = doctor_present_driver(host, installed);
	bool stays = options.installs && satisfies(present, options.preference);

	if (options.installs)
		options.preference = preference_to_install(&options, recorded, present);
	if (stays && !doctor_review_kept_driver(host, true))
		return doctor_fail("driver %s does not fit the cards, and stays",
				   doctor_driver_title(present));
	if (stays)
		return run_move(host, &options, present, present);
	host = host_with_offers(&options, present);

	DoctorChoice choice = choose_driver(host, options.preference, present);

	if (!choice.driver.version) {
		int status = refuse_unoffered(host, options.preference);

		return present.version
			       ? doctor_fail("driver %s stays", doctor_driver_title(present))
			       : status;
	}
	if (present.version)
		return change_driver(host, &options, present, choice);
	return options.installs ? install_first_driver(host, &options, choice)
				: choose_first_driver(host, &options, choice);
}
