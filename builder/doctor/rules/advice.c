#include "builder/doctor/rules/advice.h"

#include "builder/doctor/rules/fabric-parts.h"
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/rules.h"

static const DoctorHost *without_overrides(const DoctorHost *host)
{
	DoctorHost *strict = doctor_alloc(sizeof(*strict));

	*strict = *host;
	strict->settings = (DoctorSettings){ .modules = host->settings.modules };
	return strict;
}

static DoctorStrings joined(DoctorStrings first, DoctorStrings second)
{
	DoctorStrings both = { 0 };

	doctor_foreach (item, first)
		doctor_push_once(&both, *item);
	doctor_foreach (item, second)
		doctor_push_once(&both, *item);
	return both;
}

static DoctorStrings stack_packages(DoctorStrings stacks, const char *part)
{
	DoctorStrings packages = { 0 };

	doctor_foreach (stack, stacks)
		doctor_push_once(&packages, doctor_format("gpu-stack-%s%s",
							  doctor_version_prefix(*stack, 2), part));
	return packages;
}

/* A stack is tried as a series, since the holds keep out the releases that are too new. */
static DoctorFit stack_fit_on(const DoctorHost *host, const char *stack, const char *driver)
{
	const char *release = doctor_resolve_stack(host, stack, driver);
	DoctorFit fit = doctor_stack_fit(host, release);
	DoctorFit on_driver = driver ? doctor_stack_fit_on(host, release, driver) : DOCTOR_FITS;

	return on_driver < fit ? on_driver : fit;
}

static bool stacks_fit(const DoctorHost *host, DoctorStrings stacks, const char *driver,
		       DoctorFit least)
{
	doctor_foreach (stack, stacks)
		if (stack_fit_on(host, *stack, driver) < least)
			return false;
	return true;
}

static DoctorStrings offered_series_newest_first(const DoctorHost *host)
{
	DoctorStrings series = { 0 };

	for (size_t i = host->offered.stacks.count; i > 0; i--)
		doctor_push_once(&series,
				 doctor_version_prefix(host->offered.stacks.items[i - 1], 2));
	return series;
}

const char *doctor_best_stack(const DoctorHost *host, const char *driver)
{
	host = without_overrides(host);
	for (DoctorFit least = DOCTOR_FITS; least > DOCTOR_MISFIT; least--)
		doctor_foreach (series, offered_series_newest_first(host))
			if (stack_fit_on(host, *series, driver) >= least)
				return *series;
	return NULL;
}

DoctorStrings doctor_packages_to_name(const DoctorHost *host, DoctorDriver driver,
				      DoctorStrings stacks)
{
	DoctorStrings packages = stack_packages(stacks, "");

	if (!stacks.count)
		doctor_push(&packages, doctor_driver_package(driver.version, ""));
	packages = joined(packages, doctor_fabric_packages(host, driver.version));
	if (doctor_has(doctor_needed_parts(host), DOCTOR_GRAPHICS) &&
	    doctor_catalog_part(&host->offered, driver.version, DOCTOR_GRAPHICS))
		doctor_push(&packages, doctor_package_with(driver.version, DOCTOR_GRAPHICS));
	return host->system.brings_modules ? packages : doctor_with_kmods(host, driver, packages);
}

static bool takes_no_driver(const DoctorHost *host)
{
	return host->driver.origin == DOCTOR_FROM_OUTSIDE || host->system.place == DOCTOR_WSL ||
	       host->system.place == DOCTOR_CONTAINER ||
	       (host->bus.visible && !doctor_cards(host).count);
}

/* A stack that is broken already does not hold up a change of driver. */
static DoctorStrings stacks_to_keep(const DoctorHost *host)
{
	DoctorStrings kept = { 0 };

	doctor_foreach (stack, host->installed.stacks)
		if (host->driver.version &&
		    doctor_driver_runs_stack(host, host->driver.version, *stack))
			doctor_push(&kept, *stack);
	return kept;
}

/* The flavour is named where the repository has the other one too, and that would not do. */
static const char *driver_command(const DoctorHost *host, const char *options, DoctorDriver driver)
{
	bool open = doctor_equal(driver.module, DOCTOR_OPEN);
	DoctorDriver other = { driver.version, open ? DOCTOR_PROPRIETARY : DOCTOR_OPEN,
			       driver.prebuilt };
	bool matters = doctor_catalog_has(&host->offered, other) &&
		       doctor_driver_fit(host, other, (DoctorStrings){ 0 }) <
			       doctor_driver_fit(host, driver, (DoctorStrings){ 0 });

	return doctor_format("sudo gpu-doctor driver %s%s%s%s", options, driver.version,
			     matters ? " --module " : "", matters ? driver.module : "");
}

static DoctorAdvice with_install(const DoctorHost *host, DoctorAdvice advice,
				 DoctorStrings packages, DoctorGoal goal)
{
	packages = joined(packages, goal.packages);
	if (packages.count)
		doctor_push(&advice.commands,
			    doctor_install_command(host, doctor_join(packages, " ")));
	advice.possible = true;
	return advice;
}

static DoctorAdvice with_other_driver(const DoctorHost *host, DoctorGoal goal, DoctorFit least)
{
	DoctorStrings wanted = joined(goal.stacks, goal.runs);
	DoctorStrings needed = joined(wanted, stacks_to_keep(host));
	DoctorDriver driver = doctor_best_driver(host, host->offered.drivers, needed);
	DoctorAdvice advice = { .driver = driver };
	bool is_alone = !host->driver.origin && !goal.stacks.count;

	if (!driver.version || doctor_driver_fit(host, driver, needed) < least ||
	    !stacks_fit(host, wanted, driver.version, least))
		return (DoctorAdvice){ 0 };
	doctor_push(&advice.commands, driver_command(host, is_alone ? "--install " : "", driver));
	if (is_alone)
		return with_install(host, advice, (DoctorStrings){ 0 }, goal);
	/* A move brings the parts itself. Before that the command only records a choice. */
	if (host->driver.origin == DOCTOR_FROM_GPU_STACK)
		return with_install(host, advice, stack_packages(goal.stacks, ""), goal);
	if (host->driver.origin)
		advice.commands = joined(advice.commands, doctor_lines(DOCTOR_MIGRATE));
	return with_install(host, advice, doctor_packages_to_name(host, driver, goal.stacks), goal);
}

static DoctorAdvice advise(const DoctorHost *host, DoctorGoal goal, DoctorFit least)
{
	DoctorStrings wanted = joined(goal.stacks, goal.runs);
	DoctorAdvice kept = { .driver = doctor_host_driver(host) };
	bool is_ours = host->driver.origin == DOCTOR_FROM_GPU_STACK;

	if (takes_no_driver(host))
		return stacks_fit(host, wanted, kept.driver.version, least)
			       ? with_install(host, kept, stack_packages(goal.stacks, "-toolkit"),
					      goal)
			       : (DoctorAdvice){ 0 };
	if (host->driver.origin && kept.driver.version &&
	    doctor_driver_fit(host, kept.driver, wanted) != DOCTOR_MISFIT &&
	    stacks_fit(host, wanted, kept.driver.version, least))
		return with_install(host, kept,
				    stack_packages(goal.stacks, is_ours ? "" : "-toolkit"), goal);
	return with_other_driver(host, goal, least);
}

DoctorAdvice doctor_advise(const DoctorHost *host, DoctorGoal goal)
{
	doctor_foreach (stack, goal.stacks)
		if (!doctor_catalog_stack(&host->offered, doctor_version_prefix(*stack, 2)))
			return (DoctorAdvice){ 0 };
	return advise(without_overrides(host), goal, DOCTOR_MIGHT_FIT);
}

/* `module` is the only flavour to consider, or NULL. */
static DoctorAdvice move_among(const DoctorHost *host, DoctorDrivers candidates, const char *module)
{
	DoctorHost narrowed = *without_overrides(host);

	narrowed.offered.drivers = (DoctorDrivers){ 0 };
	doctor_foreach (driver, candidates)
		if ((!module || doctor_equal(driver->module, module)) &&
		    !doctor_parts_lacking(host, *driver).count)
			doctor_push(&narrowed.offered.drivers, *driver);
	return with_other_driver(&narrowed, (DoctorGoal){ 0 }, DOCTOR_MIGHT_FIT);
}

DoctorAdvice doctor_advise_move(const DoctorHost *host, DoctorDrivers candidates)
{
	DoctorAdvice advice = move_among(host, candidates, host->driver.module);

	if (!advice.possible)
		advice = move_among(host, candidates, NULL);
	/* With a version alone, the command takes the usual flavour and holds the driver. */
	if (advice.possible)
		advice.commands.items[0] = doctor_format(
			"sudo gpu-doctor driver %s%s --module %s%s",
			host->driver.origin ? "" : "--install ", advice.driver.version,
			advice.driver.module, host->subscription.follows ? " --follow" : "");
	return advice;
}

const char *doctor_why_no_move(const DoctorHost *host, DoctorDrivers candidates)
{
	host = without_overrides(host);

	DoctorStrings stacks = stacks_to_keep(host);
	DoctorDriver driver = doctor_best_driver(host, candidates, stacks);
	DoctorStrings lacking = doctor_parts_lacking(host, driver);

	if (lacking.count)
		return doctor_format(
			"Ask the repository's administrator for the parts of driver %s "
			"that this host needs: %s.",
			driver.version, doctor_join(lacking, ", "));
	return doctor_trim(
		doctor_format("Driver %s does not suit this host. %s", driver.version,
			      doctor_join(doctor_driver_refusals(host, driver, stacks), " ")));
}

DoctorAdvice doctor_advise_upgrade(const DoctorHost *host, const char *release)
{
	DoctorStrings packages = doctor_series_packages(host, doctor_version_prefix(release, 2));
	DoctorAdvice advice = doctor_advise(host, (DoctorGoal){ .runs = doctor_words(release) });

	if (advice.possible)
		doctor_push(&advice.commands, doctor_upgrade_command(host, packages));
	return advice;
}

const char *doctor_stack_remedy(const DoctorHost *host, const char *clause, DoctorAdvice advice)
{
	if (advice.driver.version && !doctor_equal(advice.driver.version, host->driver.version))
		clause = doctor_format("%s. That takes driver %s, and a reboot", clause,
				       advice.driver.version);
	return doctor_format("%s:\n%s", clause, doctor_join(advice.commands, "\n"));
}

/* Returns NULL for advice that is not possible. */
static const char *remedy_for(DoctorAdvice advice, DoctorStrings stacks)
{
	const char *names = doctor_join(stack_packages(stacks, ""), " and ");

	if (!advice.possible || (!advice.driver.version && !stacks.count))
		return NULL;
	if (!advice.commands.count)
		return doctor_format("The installed driver, %s, fits: keep it.",
				     advice.driver.version);
	if (advice.driver.version)
		names = doctor_format("%s%sdriver %s", names, stacks.count ? " with " : "",
				      advice.driver.version);
	return doctor_format("From this repository, %s fits:\n%s", names,
			     doctor_join(advice.commands, "\n"));
}

const char *doctor_missing_download(const DoctorHost *host, DoctorStrings stacks)
{
	host = without_overrides(host);

	/* Whoever downloads a driver can download its parts too. */
	DoctorHost unbound = *host;

	unbound.offered.packages.count = 0;

	DoctorDriver driver =
		doctor_best_driver(&unbound, doctor_compat_known_drivers(&host->tables), stacks);

	if (!driver.version || !stacks_fit(host, stacks, NULL, DOCTOR_MIGHT_FIT) ||
	    doctor_driver_fit(host, driver, stacks) != DOCTOR_FITS ||
	    doctor_catalog_has(&host->offered, driver))
		return NULL;
	return doctor_format("Driver %s would fit: add NVIDIA-Linux-%s-%s.run to the repository.",
			     driver.version, doctor_host_architecture(host)->name, driver.version);
}

/* Returns the remedy for the newest offered stack that fits, or else one that might, or NULL. */
static const char *other_stack(const DoctorHost *host)
{
	for (DoctorFit least = DOCTOR_FITS; least > DOCTOR_MISFIT; least--) {
		doctor_foreach (series, offered_series_newest_first(host)) {
			DoctorGoal goal = { .stacks = doctor_words(*series) };
			const char *remedy = remedy_for(advise(host, goal, least), goal.stacks);

			if (remedy)
				return remedy;
		}
	}
	return NULL;
}

const char *doctor_alternative(const DoctorHost *host, DoctorStrings stacks)
{
	const char *same =
		remedy_for(doctor_advise(host, (DoctorGoal){ .stacks = stacks }), stacks);

	if (same)
		return same;

	const char *download = doctor_missing_download(host, stacks);
	const char *other = stacks.count ? other_stack(without_overrides(host)) : NULL;

	if (download && other)
		return doctor_format("%s %s", download, other);
	return download ? download : other;
}

static bool has_vital_parts(const DoctorHost *host, const char *driver)
{
	doctor_foreach (part, doctor_wanted_fabric_parts(host))
		if (doctor_part_is_vital(host, *part) &&
		    !doctor_catalog_has_part(&host->offered, driver, *part))
			return false;
	return true;
}

const char *doctor_complete_alternative(const DoctorHost *host, const char *lacking)
{
	bool is_ours = host->driver.origin == DOCTOR_FROM_GPU_STACK;
	DoctorDrivers complete = { 0 };

	if (host->driver.origin && !is_ours)
		return NULL;
	host = without_overrides(host);
	doctor_foreach (driver, host->offered.drivers)
		if (has_vital_parts(host, driver->version))
			doctor_push(&complete, *driver);

	DoctorStrings stacks = stacks_to_keep(host);
	DoctorDriver best = doctor_best_driver(host, complete, stacks);

	if (!best.version || doctor_equal(best.version, lacking) ||
	    doctor_equal(best.version, host->driver.version) ||
	    doctor_driver_fit(host, best, stacks) == DOCTOR_MISFIT)
		return NULL;
	return doctor_format("Or take driver %s, which is complete there:\n%s", best.version,
			     driver_command(host, is_ours ? "" : "--install ", best));
}

const char *doctor_first_install(const DoctorHost *host)
{
	DoctorStrings installed = host->installed.stacks;
	DoctorDriver driver =
		doctor_best_driver(without_overrides(host), host->offered.drivers, installed);
	const char *series = doctor_best_stack(host, driver.version);
	DoctorGoal goal = { .stacks = doctor_words(installed.count ? NULL : series),
			    .runs = installed };
	const char *remedy = remedy_for(doctor_advise(host, goal), goal.stacks);

	return remedy ? remedy : doctor_alternative(host, joined(goal.stacks, installed));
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
		doctor_foreach (refusal, doctor_driver_refusals(host, *driver, stacks))
			doctor_push_once(&lines, *refusal);

	const char *alternative = doctor_alternative(host, stacks);

	if (alternative)
		doctor_push(&lines, alternative);
	choice.why_not = doctor_join(lines, "\n");
	return choice;
}

const char *doctor_why_none_fits(DoctorChoice choice)
{
	return doctor_format("No driver in the repository fits this machine.\n%s",
			     doctor_trim(choice.why_not));
}
