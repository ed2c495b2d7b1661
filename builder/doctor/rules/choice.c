/* Finds which driver and which stack suit a host, by trying the rules on each. */
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/rules.h"

static DoctorReport try_driver(const DoctorHost *host, DoctorDriver driver, DoctorStrings stacks)
{
	DoctorReport trial = { .host = host };

	doctor_rule_driver_fits_cards(&trial, driver);
	doctor_rule_driver_fits_kernels(&trial, driver);
	doctor_foreach (stack, stacks)
		doctor_rule_stack_fits_driver(&trial,
					      doctor_resolve_stack(host, *stack, driver.version),
					      driver.version, DOCTOR_REFUSE);
	return trial;
}

static DoctorDriver as_installed(const DoctorHost *host, DoctorDriver driver)
{
	driver.prebuilt = doctor_takes_prebuilt(host, driver);
	return driver;
}

static DoctorFit fit_of(const DoctorReport *trial)
{
	if (doctor_count_findings(trial, DOCTOR_REFUSE))
		return DOCTOR_MISFIT;
	/* A gap in a driver's own list says less than the tables do. */
	doctor_foreach (finding, trial->findings)
		if (finding->level == DOCTOR_WARN && !doctor_equal(finding->id, "gpu-unlisted"))
			return DOCTOR_MIGHT_FIT;
	return DOCTOR_FITS;
}

DoctorFit doctor_driver_fit(const DoctorHost *host, DoctorDriver driver, DoctorStrings stacks)
{
	DoctorReport trial = try_driver(host, driver, stacks);

	return fit_of(&trial);
}

DoctorFit doctor_stack_fit(const DoctorHost *host, const char *stack)
{
	DoctorReport trial = { .host = host };

	doctor_rule_stack_fits_cards(&trial, stack, DOCTOR_REFUSE);
	doctor_rule_stack_fits_glibc(&trial, stack);
	return fit_of(&trial);
}

/* A lower penalty is better. A refusal weighs less if another kernel or stack would cure it. */
static long penalty(const DoctorReport *trial)
{
	long total = 0;

	doctor_foreach (finding, trial->findings) {
		bool changeable = doctor_after(finding->id, "kernel-") ||
				  doctor_equal(finding->id, "driver-too-old");

		if (finding->level == DOCTOR_REFUSE)
			total += changeable ? 1L << 24 : 1L << 32;
		else if (finding->overridden_by)
			total += 1L << 16;
		else if (finding->level == DOCTOR_WARN)
			total += doctor_equal(finding->id, "gpu-unlisted") ? 1 : 1L << 8;
	}
	return total;
}

static bool is_usual_flavour(const DoctorHost *host, DoctorDriver driver)
{
	/* With no card in sight the proprietary modules are safer: they drive older cards too. */
	bool open = doctor_cards(host).count &&
		    doctor_equal(doctor_compat_default_module(driver.version), DOCTOR_OPEN);

	return open == doctor_equal(driver.module, DOCTOR_OPEN);
}

/* Of one release's two flavours, a new host or one without a compiler takes the prebuilt one. */
static bool is_better_flavour(const DoctorHost *host, DoctorDriver driver, DoctorDriver other)
{
	bool has_dkms_driver =
		host->driver.origin == DOCTOR_FROM_GPU_STACK && !host->driver.prebuilt;

	if (driver.prebuilt != other.prebuilt && !has_dkms_driver)
		return driver.prebuilt;
	return is_usual_flavour(host, driver);
}

DoctorDriver doctor_best_driver(const DoctorHost *host, DoctorDrivers candidates,
				DoctorStrings stacks)
{
	DoctorDriver best = { 0 };
	long least = 0;

	doctor_foreach (candidate, candidates) {
		DoctorDriver driver = as_installed(host, *candidate);
		DoctorReport trial = try_driver(host, driver, stacks);
		long cost = penalty(&trial);
		int order = best.version ? doctor_version_compare(driver.version, best.version) : 0;

		if (!best.version || cost < least ||
		    (cost == least &&
		     (order > 0 || (!order && is_better_flavour(host, driver, best))))) {
			best = driver;
			least = cost;
		}
	}
	return best;
}

DoctorDrivers doctor_drivers_matching(DoctorDrivers drivers, const char *wanted)
{
	DoctorDrivers matching = { 0 };

	doctor_foreach (driver, drivers)
		if (!wanted || doctor_version_compare_to_limit(driver->version, wanted) == 0)
			doctor_push(&matching, *driver);
	return matching;
}

/* Advice must hold without the host's overrides. */
static const DoctorHost *without_overrides(const DoctorHost *host)
{
	DoctorHost *strict = doctor_alloc(sizeof(*strict));

	*strict = *host;
	strict->settings = (DoctorSettings){ .modules = host->settings.modules };
	return strict;
}

static bool stacks_fit_cards(const DoctorHost *host, DoctorStrings stacks, DoctorFit least)
{
	doctor_foreach (stack, stacks)
		if (doctor_stack_fit(host, *stack) < least)
			return false;
	return true;
}

/* Returns the commands that install `stacks` on an offered driver, or NULL if none would work. */
static const char *commands_for(const DoctorHost *host, DoctorStrings stacks, DoctorFit least)
{
	DoctorDriver driver = doctor_host_driver(host);
	DoctorStrings lines = { 0 }, packages = { 0 };

	if (!stacks_fit_cards(host, stacks, least))
		return NULL;
	if (host->driver.origin != DOCTOR_FROM_GPU_STACK || !driver.version ||
	    doctor_driver_fit(host, driver, stacks) == DOCTOR_MISFIT) {
		driver = doctor_best_driver(host, host->offered.drivers, stacks);
		if (!driver.version || doctor_driver_fit(host, driver, stacks) < least)
			return NULL;
		doctor_push(&lines, doctor_format("sudo gpu-doctor driver %s", driver.version));
	}
	doctor_foreach (stack, stacks)
		doctor_push(&packages,
			    doctor_format("gpu-stack-%s", doctor_version_prefix(*stack, 2)));
	if (packages.count)
		doctor_push(&lines, doctor_install_command(host, doctor_join(packages, " ")));
	if (!lines.count)
		return doctor_format("The installed driver, %s, fits: keep it.", driver.version);
	return doctor_format("From this repository, %s%sdriver %s fits:\n%s",
			     doctor_join(packages, " and "), packages.count ? " with " : "",
			     driver.version, doctor_join(lines, "\n"));
}

static const char *missing_download(const DoctorHost *host, DoctorStrings stacks)
{
	DoctorDriver driver =
		doctor_best_driver(host, doctor_compat_known_drivers(&host->tables), stacks);

	if (!driver.version || !stacks_fit_cards(host, stacks, DOCTOR_MIGHT_FIT) ||
	    doctor_driver_fit(host, driver, stacks) != DOCTOR_FITS)
		return NULL;
	return doctor_format(
		"Driver %s would fit: add NVIDIA-Linux-x86_64-%s.run to the repository.",
		driver.version, driver.version);
}

/* Returns the commands for the newest offered stack that fits, or else one that might, or NULL. */
static const char *commands_for_other_stack(const DoctorHost *host)
{
	for (DoctorFit least = DOCTOR_FITS; least > DOCTOR_MISFIT; least--) {
		for (size_t i = host->offered.stacks.count; i > 0; i--) {
			DoctorStrings stack = { &host->offered.stacks.items[i - 1], 1 };
			const char *commands = commands_for(host, stack, least);

			if (commands)
				return commands;
		}
	}
	return NULL;
}

const char *doctor_alternative(const DoctorHost *host, DoctorStrings stacks)
{
	host = without_overrides(host);

	const char *same = commands_for(host, stacks, DOCTOR_MIGHT_FIT);

	if (same)
		return same;

	const char *download = missing_download(host, stacks);

	if (!stacks.count)
		return download;

	const char *other = commands_for_other_stack(host);

	if (download && other)
		return doctor_format("%s %s", download, other);
	return download ? download : other;
}

DoctorChoice doctor_choose_driver(const DoctorHost *host, DoctorStrings stacks, const char *wanted)
{
	DoctorDrivers candidates = doctor_drivers_matching(host->offered.drivers, wanted);
	DoctorChoice choice = { .driver = doctor_best_driver(host, candidates, stacks) };
	DoctorReport cards = { .host = host };
	DoctorStrings lines = { 0 };

	choice.fits = choice.driver.version &&
		      doctor_driver_fit(host, choice.driver, stacks) != DOCTOR_MISFIT;
	if (choice.fits)
		return choice;
	if (!candidates.count)
		doctor_push(&lines, doctor_format("The repository offers no driver%s%s.",
						  wanted ? " " : "", wanted ? wanted : ""));
	doctor_rule_cards(&cards);
	doctor_foreach (finding, cards.findings)
		if (finding->level == DOCTOR_REFUSE)
			doctor_push(&lines, finding->message);
	doctor_foreach (driver, candidates)
		doctor_foreach (finding,
				try_driver(host, as_installed(host, *driver), stacks).findings)
			if (finding->level == DOCTOR_REFUSE)
				doctor_push_once(&lines, finding->message);

	const char *alternative = doctor_alternative(host, stacks);

	if (alternative)
		doctor_push(&lines, alternative);
	choice.why_not = doctor_join(lines, "\n");
	return choice;
}
