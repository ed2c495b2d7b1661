#include "builder/doctor/rules/security.h"

#include "builder/doctor/base/terminal.h"
#include "builder/doctor/rules/outside.h"

#define DRIVER_VULNERABLE "driver-vulnerable"
#define TOOLKIT_VULNERABLE "toolkit-vulnerable"

enum {
	/* An old release has dozens of CVEs, and an old branch is omitted by as many bulletins. */
	MOST_NAMES = 20
};

static const char *listing(DoctorStrings names)
{
	if (names.count <= MOST_NAMES)
		return doctor_join(names, ", ");
	return doctor_format("%s and %zu more",
			     doctor_join((DoctorStrings){ names.items, MOST_NAMES }, ", "),
			     names.count - MOST_NAMES);
}

static const char *describe(const char *subject, const DoctorAssessment *found)
{
	const DoctorAdvisory *worst = found->rows.items;
	const char *url = doctor_bulletin_url(worst->bulletin);
	DoctorStrings cves = { 0 };

	doctor_foreach (row, found->rows)
		doctor_push(&cves, row->cve);
	if (cves.count == 1)
		return doctor_format("%s has the vulnerability %s%s, which %s fixes. See %s",
				     subject, worst->cve,
				     worst->score ? doctor_format(" (score %s)", worst->score) : "",
				     found->fixed_in, url);
	return doctor_format("%s has %zu vulnerabilities%s, all of which %s fixes: %s. For the "
			     "first, see %s",
			     subject, cves.count,
			     worst->score ? doctor_format(" with scores up to %s", worst->score)
					  : "",
			     found->fixed_in, listing(cves), url);
}

static void add_unknown(DoctorReport *report, const char *subject, const char *why,
			const char *remedy)
{
	doctor_add_finding(report, "vulnerability-unknown", DOCTOR_INFO,
			   doctor_format("%s may have vulnerabilities that are not reported: %s.",
					 subject, why),
			   remedy);
}

static void report_open_bulletins(DoctorReport *report, const char *subject,
				  const DoctorAssessment *found)
{
	DoctorStrings reasons = { 0 };

	if (found->undecided.count)
		doctor_push(&reasons, doctor_format("some bulletins do not decide it (%s)",
						    listing(found->undecided)));
	if (found->not_understood.count)
		doctor_push(&reasons, doctor_format("some bulletins were not understood (%s)",
						    listing(found->not_understood)));
	if (reasons.count)
		add_unknown(report, subject, doctor_join(reasons, ", and "),
			    doctor_format("Read them at %s", doctor_bulletin_url("NUMBER")));
}

/*
 * Notes in the report what the bulletins say of a release, and returns that. `obstacle` is a clause
 * that says why they cannot be asked, or NULL.
 */
static DoctorAssessment assess(DoctorReport *report, DoctorAssessedRelease release,
			       const char *subject, const char *obstacle)
{
	const DoctorAdvisories *advisories = &report->host->offered.advisories;
	DoctorAssessment found = doctor_advisories_assess(advisories, release.product,
							  release.version ? release.version : "0");

	if (found.status == DOCTOR_NO_BULLETINS) {
		found = (DoctorAssessment){ .status = DOCTOR_NO_BULLETINS };
	} else if (obstacle || !release.version) {
		found = (DoctorAssessment){ .status = DOCTOR_MAYBE_AFFECTED };
		add_unknown(report, subject, obstacle ? obstacle : "its version is unknown",
			    "Compare its version with NVIDIA's security bulletins.");
	}
	report_open_bulletins(report, subject, &found);
	release.assessment = found;
	doctor_push(&report->assessed, release);
	return found;
}

/* A release that those very bulletins leave open is no fix. */
static bool is_fix(const DoctorHost *host, const DoctorAssessment *faults, const char *version)
{
	DoctorAssessment found = doctor_advisories_assess(&host->offered.advisories,
							  faults->rows.items->product, version);

	doctor_foreach (row, faults->rows)
		if (doctor_has(found.undecided, row->bulletin))
			return false;
	return found.status != DOCTOR_AFFECTED;
}

static const char *driver_from_repository(const DoctorHost *host, const char *version,
					  const DoctorAssessment *found)
{
	DoctorDrivers fixes = { 0 };

	doctor_foreach (driver, host->offered.drivers)
		if (doctor_version_compare(driver->version, version) > 0 &&
		    is_fix(host, found, driver->version))
			doctor_push(&fixes, *driver);

	DoctorDrivers of_branch = doctor_drivers_matching(fixes, doctor_version_prefix(version, 1));
	DoctorAdvice advice = doctor_advise_move(host, of_branch);

	if (advice.possible)
		return doctor_format("Take driver %s, and reboot when running jobs have ended:\n%s",
				     advice.driver.version, doctor_join(advice.commands, "\n"));

	const char *missing =
		of_branch.count
			? doctor_why_no_move(host, of_branch)
			: doctor_format("Ask the repository's administrator to publish driver %s, "
					"or a later release of its branch.",
					found->fixed_in);

	advice = doctor_advise_move(host, fixes);
	if (!advice.possible)
		return missing;
	return doctor_format("%s Or change to driver %s, which has the fix, and reboot:\n%s",
			     missing, advice.driver.version, doctor_join(advice.commands, "\n"));
}

static const char *reboot_remedy(const DoctorReport *report)
{
	const char *installed = report->host->driver.version;

	if (doctor_exit_status(report) == DOCTOR_EXIT_REBOOT)
		return doctor_format(
			"Driver %s is installed, and takes its place at the next boot. "
			"When running jobs have ended:\nsudo reboot",
			installed);
	return doctor_format("Driver %s is installed, and not loaded. Fix what the other findings "
			     "report, then reboot.",
			     installed);
}

static const char *driver_remedy(const DoctorReport *report, const DoctorAssessment *found)
{
	const DoctorHost *host = report->host;
	const DoctorDriverState *driver = &host->driver;
	const char *elsewhere = doctor_driver_elsewhere(host);
	bool is_own_system = host->system.place != DOCTOR_CONTAINER;

	if (is_own_system && driver->loaded && driver->version &&
	    !doctor_equal(driver->loaded, driver->version)) {
		DoctorAssessment next = doctor_advisories_assess(
			&host->offered.advisories, DOCTOR_PRODUCT_DRIVER, driver->version);

		if (next.status != DOCTOR_AFFECTED)
			return reboot_remedy(report);
		if (!elsewhere)
			return driver_from_repository(host, driver->version, &next);
	}
	if (elsewhere)
		return doctor_format(
			"The fix is in driver %s, or a later release of its branch. %s",
			found->fixed_in, elsewhere);
	if (!driver->origin)
		return "None of its files were found. If it was removed, a reboot unloads it.";
	return driver_from_repository(host, driver->loaded ? driver->loaded : driver->version,
				      found);
}

void doctor_rule_driver_secure(DoctorReport *report)
{
	const DoctorDriverState *driver = &report->host->driver;
	const char *version = driver->loaded ? driver->loaded : driver->version;
	const char *subject =
		version ? doctor_format("The %s driver, %s,",
					driver->loaded ? "loaded" : "installed", version)
			: "The driver";
	DoctorAssessedRelease release = { .product = DOCTOR_PRODUCT_DRIVER, .version = version };
	DoctorAssessment found = assess(
		report, release, subject,
		driver->windows.is_below ? "it is Windows's, and only Linux drivers are judged"
					 : NULL);

	if (found.status == DOCTOR_AFFECTED)
		doctor_add_risk(report, DRIVER_VULNERABLE, describe(subject, &found),
				driver_remedy(report, &found));
	/* The next boot loads the installed one, as after a move back. */
	else if (driver->loaded && !doctor_equal(driver->loaded, driver->version) &&
		 !doctor_driver_elsewhere(report->host))
		doctor_rule_new_driver_secure(report, doctor_host_driver(report->host));
}

void doctor_rule_new_driver_secure(DoctorReport *report, DoctorDriver driver)
{
	const DoctorHost *host = report->host;

	if (!driver.version)
		return;

	DoctorAssessment found = doctor_advisories_assess(&host->offered.advisories,
							  DOCTOR_PRODUCT_DRIVER, driver.version);

	if (found.status == DOCTOR_AFFECTED)
		doctor_add_risk(report, DRIVER_VULNERABLE,
				describe(doctor_format("Driver %s", driver.version), &found),
				driver_from_repository(host, driver.version, &found));
}

/* Programs are built for one series, so a later one goes beside it, and the user removes the old.
 */
static const char *later_series(const DoctorHost *host, const char *version,
				const DoctorAssessment *found)
{
	const char *series = doctor_version_prefix(version, 2);

	doctor_foreach (stack, host->installed.stacks)
		if (doctor_version_compare(*stack, version) > 0 && is_fix(host, found, *stack))
			return doctor_format(
				"CUDA %s has the fix, and is installed. Once nothing "
				"needs CUDA %s, remove it:\n%s",
				*stack, series,
				doctor_remove_command(host, doctor_series_packages(host, series)));
	doctor_foreach (stack, host->offered.stacks) {
		if (doctor_version_compare_to_limit(*stack, series) <= 0 ||
		    !is_fix(host, found, *stack))
			continue;

		DoctorAdvice advice =
			doctor_advise(host, (DoctorGoal){ .stacks = doctor_words(*stack) });

		if (advice.possible)
			return doctor_stack_remedy(
				host,
				doctor_format("Install CUDA %s beside it, and build programs with "
					      "that, so that CUDA %s can go",
					      doctor_version_prefix(*stack, 2), series),
				advice);
	}
	return NULL;
}

static const char *toolkit_from_repository(const DoctorHost *host, const char *version,
					   const DoctorAssessment *found)
{
	const char *newest =
		doctor_catalog_stack(&host->offered, doctor_version_prefix(version, 2));

	if (newest && is_fix(host, found, newest)) {
		DoctorAdvice advice = doctor_advise_upgrade(host, newest);

		if (advice.possible)
			return doctor_stack_remedy(host, doctor_format("Upgrade it to %s", newest),
						   advice);
	}
	return later_series(host, version, found);
}

static const char *toolkit_remedy(const DoctorHost *host, const DoctorToolkit *toolkit,
				  const DoctorAssessment *found)
{
	bool is_ours = toolkit->origin == DOCTOR_FROM_GPU_STACK;
	const char *remedy =
		is_ours ? toolkit_from_repository(host, toolkit->version, found) : NULL;

	if (remedy)
		return remedy;
	if (doctor_stack_fit(host, found->fixed_in) == DOCTOR_MISFIT)
		return doctor_format("CUDA %s does not support this host's cards. %s",
				     found->fixed_in, doctor_how_to_accept(TOOLKIT_VULNERABLE));
	if (is_ours)
		return doctor_format(
			"Ask the repository's administrator for CUDA %s or later, with "
			"a driver that runs it on this host.",
			found->fixed_in);
	return doctor_format("Replace it with CUDA %s or later, from %s.", found->fixed_in,
			     toolkit->origin == DOCTOR_FROM_RUNFILE
				     ? "NVIDIA or from this repository"
				     : "its packager");
}

void doctor_rule_toolkits_secure(DoctorReport *report)
{
	doctor_foreach (toolkit, report->host->toolkits.installed) {
		const char *subject =
			toolkit->version
				? doctor_format("CUDA %s in %s", toolkit->version, toolkit->path)
				: doctor_format("The toolkit in %s", toolkit->path);
		DoctorAssessedRelease release = { .product = DOCTOR_PRODUCT_TOOLKIT,
						  .version = toolkit->version,
						  .path = toolkit->path };
		DoctorAssessment found = assess(report, release, subject, NULL);

		if (found.status == DOCTOR_AFFECTED)
			doctor_add_risk(report, TOOLKIT_VULNERABLE, describe(subject, &found),
					toolkit_remedy(report->host, toolkit, &found));
	}
}
