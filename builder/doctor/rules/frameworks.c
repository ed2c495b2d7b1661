#include "builder/doctor/rules/frameworks.h"

#include <errno.h>

#include "builder/doctor/compat/framework-table.h"
#include "builder/doctor/rules/addons.h"
#include "builder/doctor/rules/rules.h"
#include "builder/doctor/rules/wheels.h"

/* Where a toolkit or a cuDNN can be had. A higher value is closer at hand. */
typedef enum {
	ELSEWHERE,
	OFFERED,
	INSTALLED
} Supply;

/* One way to run the framework. */
typedef struct {
	const DoctorRow *row;
	/* `cudnn` is the least version, and NULL where the stack need not supply one. */
	const char *series, *cudnn;
	Supply toolkit_supply, cudnn_supply;
	DoctorAdvice advice;
	/* Whether no card can run it. */
	bool is_beyond_cards;
} Option;

static bool is_bundled(const DoctorRow *row)
{
	return doctor_equal(doctor_cell(row, "libs"), "bundled");
}

static const char *title_of(const DoctorRow *row)
{
	return doctor_format("%s %s", doctor_cell(row, "framework"), doctor_cell(row, "version"));
}

/* Only these are built from source, for the card at hand. The others come as binaries. */
static bool is_built_here(const DoctorRow *row)
{
	return doctor_has(doctor_words("caffe torch7 theano"), doctor_cell(row, "framework"));
}

/* The soname is the major version, and later minor versions stay compatible. */
static bool cudnn_serves(const char *version, const char *least)
{
	return version &&
	       doctor_version_compare_to_limit(version, doctor_version_prefix(least, 1)) == 0 &&
	       doctor_version_compare_to_limit(version, least) >= 0;
}

static Supply toolkit_supply(const DoctorHost *host, const char *series)
{
	doctor_foreach (toolkit, host->toolkits.installed)
		if (toolkit->version &&
		    doctor_version_compare_to_limit(toolkit->version, series) == 0)
			return INSTALLED;
	doctor_foreach (version, host->offered.stacks)
		if (doctor_version_compare_to_limit(*version, series) == 0)
			return OFFERED;
	return ELSEWHERE;
}

static const char *installed_cudnn(const DoctorHost *host, const char *series, const char *least)
{
	doctor_foreach (cudnn, host->toolkits.cudnn)
		if (doctor_equal(cudnn->series, series) && cudnn_serves(cudnn->version, least))
			return cudnn->version;
	return NULL;
}

static Supply cudnn_supply(const DoctorHost *host, const char *series, const char *least)
{
	if (!least || installed_cudnn(host, series, least))
		return INSTALLED;
	doctor_foreach (addon, host->offered.addons)
		if (doctor_equal(addon->name, "cudnn") && doctor_equal(addon->series, series) &&
		    cudnn_serves(addon->version, least))
			return OFFERED;
	return ELSEWHERE;
}

/* The table lists toolkits and cuDNNs side by side, but NVIDIA did not build every pair. */
static bool was_built(const DoctorHost *host, const Option *option)
{
	doctor_foreach (row, host->tables.cudnn)
		if (option->cudnn && cudnn_serves(doctor_cell(row, "version"), option->cudnn) &&
		    doctor_version_compare_to_limit(option->series, doctor_cell(row, "cuda")) == 0)
			return true;
	return option->cudnn_supply != ELSEWHERE;
}

/* This must agree with specs/recipes/products/framework-deps.yaml. */
static bool has_deps_package(const Option *option)
{
	const char *name = doctor_cell(option->row, "framework");
	const char *torch7_cudnn = doctor_version_compare(option->series, "7.5") < 0   ? "4"
				   : doctor_version_compare(option->series, "9.0") < 0 ? "5"
										       : "7";

	return doctor_equal(name, "caffe") ||
	       (doctor_equal(name, "torch7") && doctor_equal(option->cudnn, torch7_cudnn));
}

static bool is_at_hand(const Option *option)
{
	return option->toolkit_supply != ELSEWHERE && option->cudnn_supply != ELSEWHERE;
}

static DoctorGoal goal_of(const Option *option)
{
	const char *base = doctor_format("gpu-stack-%s", option->series);
	DoctorGoal goal = { 0 };

	doctor_push(option->toolkit_supply == OFFERED ? &goal.stacks : &goal.runs, option->series);
	if (option->cudnn_supply == OFFERED)
		doctor_push(&goal.packages,
			    doctor_format("%s-cudnn%s%s", base,
					  doctor_version_prefix(option->cudnn, 1),
					  is_built_here(option->row) ? "-dev" : ""));
	if (has_deps_package(option))
		doctor_push(&goal.packages, doctor_format("%s-%s-deps", base,
							  doctor_cell(option->row, "framework")));
	return goal;
}

/* Returns the release that the host would run. */
static const char *stack_of(const DoctorHost *host, const Option *option)
{
	return doctor_resolve_stack(host, option->series,
				    option->advice.possible ? option->advice.driver.version
							    : host->driver.version);
}

static void check_cards(DoctorReport *report, const Option *option)
{
	const char *least = doctor_cell(option->row, "cc_min");
	DoctorCards cards = doctor_cards(report->host);
	DoctorStrings too_old = { 0 };

	doctor_rule_stack_fits_cards(report, stack_of(report->host, option), DOCTOR_REFUSE);
	doctor_foreach (card, cards)
		if (least && doctor_cell(card->chip, "cc") &&
		    doctor_version_compare(doctor_cell(card->chip, "cc"), least) < 0)
			doctor_push(&too_old, card->label);
	if (too_old.count)
		doctor_add_finding(
			report, "gpu-too-old-for-framework",
			too_old.count == cards.count && doctor_confirmed(option->row, "cc_min")
				? DOCTOR_REFUSE
				: DOCTOR_WARN,
			doctor_format("%s needs compute capability %s, which is above the %s.",
				      title_of(option->row), least,
				      doctor_join(too_old, " and the ")),
			"Use an earlier version of the framework, or a later card.");
}

static bool lacks_card_limit(const DoctorRow *row)
{
	return !doctor_cell(row, "cc_min") && !is_built_here(row);
}

/* The tables' limits are those of the builds for x86, and Arm's are made with Grace in mind. */
static bool may_lack_card(const DoctorHost *host, const DoctorRow *row)
{
	doctor_foreach (card, doctor_cards(host))
		if (lacks_card_limit(row) || (host->tables.architecture == GS_AARCH64 &&
					      is_bundled(row) && !doctor_cell(card->chip, "grace")))
			return true;
	return false;
}

static void report_gaps(DoctorReport *report, const Option *option)
{
	DoctorStrings gaps = { 0 };

	if (!doctor_framework_lists_series(option->row))
		doctor_push(&gaps, "which is the last CUDA that it takes");
	if (may_lack_card(report->host, option->row))
		doctor_push(&gaps, "which cards it was built for");
	if (gaps.count)
		doctor_add_finding(report, "framework-unconfirmed", DOCTOR_WARN,
				   doctor_format("For %s the compatibility tables do not say %s.",
						 title_of(option->row),
						 doctor_join(gaps, ", nor ")),
				   "Look that up in the framework's release notes.");
}

static void check_cudnn(DoctorReport *report, const Option *option)
{
	const char *release = installed_cudnn(report->host, option->series, option->cudnn);

	if (!release)
		release = doctor_offered_addon(report->host, option->series, "cudnn");
	if (cudnn_serves(release, option->cudnn))
		doctor_rule_cudnn_fits(report, release, option->series);
}

static void judge(DoctorReport *report, const Option *option)
{
	const DoctorHost *host = report->host;
	const char *driver = host->driver.version;

	check_cards(report, option);
	if (driver)
		doctor_rule_stack_fits_driver(report,
					      doctor_resolve_stack(host, option->series, driver),
					      driver, DOCTOR_REFUSE);
	if (option->cudnn)
		check_cudnn(report, option);
	if (is_bundled(option->row))
		doctor_rule_wheel_libraries(report, title_of(option->row), option->series,
					    doctor_cell(option->row, "cudnn"));
	report_gaps(report, option);
}

static Option make_option(const DoctorHost *host, const DoctorRow *row, const char *series,
			  const char *cudnn)
{
	DoctorReport trial = { .host = host };
	Option option = {
		.row = row,
		.series = series,
		.cudnn = cudnn,
		.toolkit_supply = is_bundled(row) ? INSTALLED : toolkit_supply(host, series),
		.cudnn_supply = cudnn_supply(host, series, cudnn),
	};

	option.advice = doctor_advise(host, goal_of(&option));
	check_cards(&trial, &option);
	option.is_beyond_cards = doctor_count_findings(&trial, DOCTOR_REFUSE);
	return option;
}

static bool can_run(const Option *option)
{
	return option->advice.possible && !option->is_beyond_cards;
}

/*
 * A higher score is better. What works counts most, then what works on the installed driver, then
 * what exists, then what is at hand, then what draws the fewest warnings.
 */
static int score(const DoctorHost *host, const Option *option)
{
	DoctorReport trial = { .host = host };

	judge(&trial, option);

	size_t warnings = doctor_count_findings(&trial, DOCTOR_WARN);
	/* A wheel holds code only for the cards of its day, and mostly no PTX for later ones. */
	bool predates_cards =
		is_bundled(option->row) && doctor_has_finding(&trial, "gpu-newer-than-stack");
	bool is_first_choice =
		is_bundled(option->row)
			? !doctor_has_finding(&trial, "minor-version-compatibility")
			: doctor_ends_with(doctor_cell(option->row, "version"), "master");

	return !option->is_beyond_cards << 12 | !predates_cards << 11 | can_run(option) << 10 |
	       (doctor_count_findings(&trial, DOCTOR_REFUSE) == 0) << 9 |
	       was_built(host, option) << 8 | is_at_hand(option) << 7 |
	       (warnings < 7 ? 7 - warnings : 0) << 4 |
	       (option->toolkit_supply + option->cudnn_supply) << 1 | is_first_choice;
}

/* The newest wins a tie. Of builds for unknown cards the oldest does, as the later drop cards. */
static bool wins_tie(const Option *later)
{
	return !(is_bundled(later->row) && lacks_card_limit(later->row));
}

static Option best_option(const DoctorHost *host, DoctorTable rows)
{
	Option best = { 0 };
	int best_score = -1;

	doctor_foreach (row, rows) {
		DoctorStrings cudnns =
			doctor_split(is_bundled(row) ? NULL : doctor_cell(row, "cudnn"), ",");

		if (!cudnns.count)
			doctor_push(&cudnns, NULL);
		doctor_foreach (series, doctor_framework_series(&host->tables, row)) {
			doctor_foreach (cudnn, cudnns) {
				Option option = make_option(host, row, *series, *cudnn);
				int its_score = score(host, &option);

				if (its_score + wins_tie(&option) > best_score) {
					best = option;
					best_score = its_score;
				}
			}
		}
	}
	return best;
}

/* Takes the newest version that can run, or else the newest that the cards allow. */
static Option newest_option(const DoctorHost *host, DoctorTable rows)
{
	DoctorStrings versions = doctor_framework_versions(rows);
	Option best = { 0 };

	for (size_t i = versions.count; i > 0 && !can_run(&best); i--) {
		Option option = best_option(
			host, doctor_framework_version_rows(rows, versions.items[i - 1]));

		if (option.row && (!best.row || can_run(&option) ||
				   (best.is_beyond_cards && !option.is_beyond_cards)))
			best = option;
	}
	return best;
}

/* Such a framework has branches side by side, rather than a newest version. */
static bool has_master(DoctorTable rows)
{
	doctor_foreach (row, rows)
		if (doctor_ends_with(doctor_cell(row, "version"), "master"))
			return true;
	return false;
}

static const char *remedy_for(const Option *option)
{
	const char *commands = doctor_join(option->advice.commands, "\n");
	bool is_installed =
		option->toolkit_supply == INSTALLED && option->cudnn_supply == INSTALLED;

	if (!can_run(option))
		return "It cannot run here: see the refusal.";
	if (is_bundled(option->row) && *commands)
		return doctor_format("It needs only a driver that runs it:\n%s", commands);
	if (is_bundled(option->row))
		return option->advice.driver.version
			       ? "It needs only the driver, which is installed."
			       : "It needs only a driver, and this system takes none from the "
				 "repository.";
	if (!*commands)
		return doctor_format("It is installed. To test it:\ngpu-doctor test --stack %s",
				     option->series);
	return doctor_format(
		"%s\n%s", is_installed ? "It is installed. For what else it needs:" : "Install it:",
		commands);
}

static const char *describe(const Option *option)
{
	const DoctorRow *row = option->row;
	const char *note = doctor_cell(row, "note");
	bool is_sure = doctor_confirmed(row, "cuda") && doctor_framework_lists_series(row) &&
		       !lacks_card_limit(row);
	const char *ending = note ? doctor_format(". Note: %s.", note) : ".";

	if (is_bundled(row))
		return doctor_format("%s brings its own CUDA and cuDNN. %s its build for CUDA %s%s",
				     title_of(row), is_sure ? "Take" : "Try", option->series,
				     ending);
	return doctor_format("%s %s CUDA %s%s%s%s", title_of(row),
			     is_sure ? "takes" : "should work with", option->series,
			     option->cudnn ? " and cuDNN " : "", option->cudnn ? option->cudnn : "",
			     ending);
}

static void report_missing(DoctorReport *report, const Option *option, const char *message)
{
	const char *cuda = doctor_format("CUDA %s", option->series);
	DoctorStrings missing = { 0 };

	if (option->toolkit_supply == ELSEWHERE)
		doctor_push(&missing, cuda);
	if (option->cudnn_supply == ELSEWHERE)
		doctor_push(&missing, doctor_format("cuDNN %s for %s", option->cudnn, cuda));
	doctor_add_finding(report, "framework-stack-missing", DOCTOR_REFUSE, message,
			   doctor_format("The repository lacks %s. Download that from NVIDIA, and "
					 "publish it with gpu-stack build.",
					 doctor_join(missing, " and ")));
}

static void report_no_driver(DoctorReport *report, const Option *option)
{
	const char *download = doctor_missing_download(report->host, doctor_words(option->series));

	doctor_add_finding(report, "no-driver-offered", DOCTOR_REFUSE,
			   doctor_format("No driver in the repository fits this machine and runs "
					 "CUDA %s.",
					 option->series),
			   download ? download
				    : "No driver is known to. Use another version of the "
				      "framework, or another kernel.");
}

static void report_option(DoctorReport *report, const Option *option, const char *newest)
{
	const DoctorHost *host = report->host;
	const char *message = describe(option);

	if (newest && !doctor_equal(newest, doctor_cell(option->row, "version")))
		message = doctor_format("%s Later versions, up to %s, cannot run on these cards "
					"and the available drivers.",
					message, newest);
	if (is_at_hand(option))
		doctor_add_finding(report, "framework-stack", DOCTOR_INFO, message,
				   remedy_for(option));
	else
		report_missing(report, option, message);
	if (!is_bundled(option->row))
		doctor_rule_stack_fits_system(report, stack_of(host, option));
	judge(report, option);
	doctor_rule_cards(report);
	if (!option->advice.possible && !option->is_beyond_cards &&
	    host->driver.origin != DOCTOR_FROM_OUTSIDE)
		report_no_driver(report, option);
}

int doctor_check_framework(const DoctorHost *host, const char *wanted, DoctorReport *report,
			   const char **problem)
{
	DoctorTable rows = doctor_framework_rows(host->tables.frameworks, wanted, problem);

	if (!rows.count)
		return -EINVAL;

	DoctorStrings versions = doctor_framework_versions(rows);
	const char *newest = has_master(rows) ? NULL : versions.items[versions.count - 1];
	Option option = newest ? newest_option(host, rows) : best_option(host, rows);

	if (!option.row) {
		*problem = doctor_format("the tables name no CUDA for %s on %s", wanted,
					 doctor_host_architecture(host)->name);
		return -ENOENT;
	}
	*report = (DoctorReport){ .host = host };
	report_option(report, &option, newest);
	return 0;
}
