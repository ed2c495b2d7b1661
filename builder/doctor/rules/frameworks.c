#include "builder/doctor/rules/frameworks.h"

#include <errno.h>
#include <string.h>

#include "builder/doctor/rules/rules.h"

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
} Option;

static bool is_bundled(const DoctorRow *row)
{
	return doctor_equal(doctor_cell(row, "libs"), "bundled");
}

static const char *title_of(const DoctorRow *row)
{
	return doctor_format("%s %s", doctor_cell(row, "framework"), doctor_cell(row, "version"));
}

/* The table has 1.4, 0.26-0.43 and cudnn.torch-R6; a user may type 1.4.1, 0.30 and R6. */
static bool is_version(const char *listed, const char *typed)
{
	DoctorStrings ends = doctor_split(listed, "-");

	if (!ends.count)
		return false;

	const char *first = ends.items[0], *last = ends.items[ends.count - 1];

	if (doctor_version_valid(typed) && doctor_version_valid(first) &&
	    doctor_version_valid(last))
		return doctor_version_compare_to_limit(typed, first) >= 0 &&
		       doctor_version_compare_to_limit(typed, last) <= 0;
	return strcasecmp(typed, listed) == 0 || strcasecmp(typed, last) == 0;
}

/* When no row matches, `problem` says what the table has instead. */
static DoctorTable rows_for(DoctorTable table, const char *wanted, const char **problem)
{
	const char *dash = strchrnul(wanted, '-'), *name = doctor_copy(wanted, dash - wanted);
	DoctorStrings names = { 0 }, versions = { 0 };
	DoctorTable rows = { 0 };

	doctor_foreach (row, table) {
		doctor_push_once(&names, doctor_cell(row, "framework"));
		if (strcasecmp(doctor_cell(row, "framework"), name) != 0)
			continue;
		doctor_push_once(&versions, doctor_cell(row, "version"));
		if (!*dash || is_version(doctor_cell(row, "version"), dash + 1))
			doctor_push(&rows, *row);
	}
	if (!versions.count)
		*problem =
			doctor_format("--for knows %s, not '%s'", doctor_join(names, ", "), name);
	else if (!rows.count)
		*problem = doctor_format("--for knows %s in the versions %s, not '%s'", name,
					 doctor_join(versions, ", "), dash + 1);
	return rows;
}

/* The cell is a list, a lower bound such as ">=8.0", or unknown, which rules nothing out. */
static DoctorStrings series_for(const DoctorHost *host, const DoctorRow *row)
{
	const char *cell = doctor_cell(row, "cuda"), *least = cell ? doctor_after(cell, ">=") : "0";
	DoctorStrings series = { 0 };

	if (!least)
		return doctor_split(cell, ",");
	doctor_foreach (known, doctor_compat_known_series(&host->tables))
		if (doctor_version_at_least(*known, least))
			doctor_push(&series, *known);
	return series;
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

static Supply cudnn_supply(const DoctorHost *host, const char *series, const char *least)
{
	if (!least)
		return INSTALLED;
	doctor_foreach (cudnn, host->toolkits.cudnn)
		if (doctor_equal(cudnn->series, series) && cudnn_serves(cudnn->version, least))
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

static void judge(DoctorReport *report, const Option *option)
{
	const DoctorHost *host = report->host;
	const char *least = doctor_cell(option->row, "cc_min"), *driver = host->driver.version;
	const char *stack = doctor_resolve_stack(host, option->series, driver);
	DoctorCards cards = doctor_cards(host);
	DoctorStrings too_old = { 0 };

	doctor_rule_stack_fits_cards(report, stack, DOCTOR_REFUSE);
	if (driver)
		doctor_rule_stack_fits_driver(report, stack, driver, DOCTOR_REFUSE);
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

/* A higher score is better. What works counts most, then what exists, then what is at hand. */
static int score(const DoctorHost *host, const Option *option)
{
	DoctorReport trial = { .host = host };
	bool at_hand = option->toolkit_supply != ELSEWHERE && option->cudnn_supply != ELSEWHERE;

	judge(&trial, option);
	return (doctor_count_findings(&trial, DOCTOR_REFUSE) == 0) << 7 |
	       was_built(host, option) << 6 | at_hand << 5 |
	       (doctor_count_findings(&trial, DOCTOR_WARN) == 0) << 4 |
	       (option->toolkit_supply + option->cudnn_supply) << 1 |
	       doctor_ends_with(doctor_cell(option->row, "version"), "master");
}

static Option best_option(const DoctorHost *host, DoctorTable rows)
{
	Option best = { 0 };
	int best_score = 0;

	doctor_foreach (row, rows) {
		DoctorStrings cudnns =
			doctor_split(is_bundled(row) ? NULL : doctor_cell(row, "cudnn"), ",");

		if (!cudnns.count)
			doctor_push(&cudnns, NULL);
		doctor_foreach (series, series_for(host, row)) {
			doctor_foreach (cudnn, cudnns) {
				Option option = { row, *series, *cudnn,
						  is_bundled(row) ? INSTALLED
								  : toolkit_supply(host, *series),
						  cudnn_supply(host, *series, *cudnn) };
				int its_score = score(host, &option);

				/* Of equal options the last one wins, which is the newest. */
				if (its_score >= best_score) {
					best = option;
					best_score = its_score;
				}
			}
		}
	}
	return best;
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

static const char *install_remedy(const DoctorHost *host, const Option *option)
{
	const char *base = doctor_format("gpu-stack-%s", option->series);
	const char *name = doctor_cell(option->row, "framework");
	/* Only these are built from source, and so need headers. The others come as binaries. */
	bool builds = doctor_has(doctor_words("caffe torch7 theano"), name);
	DoctorStrings packages = { 0 };

	if (option->toolkit_supply == OFFERED)
		doctor_push(&packages,
			    host->bus.gpus.count && host->driver.origin <= DOCTOR_FROM_GPU_STACK
				    ? base
				    : doctor_format("%s-toolkit", base));
	if (option->cudnn_supply == OFFERED)
		doctor_push(&packages, doctor_format("%s-cudnn%s%s", base,
						     doctor_version_prefix(option->cudnn, 1),
						     builds ? "-dev" : ""));

	bool ready = packages.count == 0;

	if (has_deps_package(option))
		doctor_push(&packages, doctor_format("%s-%s-deps", base, name));
	if (!packages.count)
		return doctor_format("It is installed. To prove it:\ngpu-doctor test --stack %s",
				     option->series);
	return doctor_format("%s\n%s",
			     ready ? "It is installed. For the build dependencies:" : "Install it:",
			     doctor_install_command(host, doctor_join(packages, " ")));
}

static void report_stack(DoctorReport *report, const Option *option)
{
	const char *cuda = doctor_format("CUDA %s", option->series);
	const char *cudnn = option->cudnn ? doctor_format("cuDNN %s", option->cudnn) : NULL;
	const char *note = doctor_cell(option->row, "note");
	const char *message =
		doctor_format("%s %s %s%s%s.%s", title_of(option->row),
			      doctor_confirmed(option->row, "cuda") ? "takes" : "should work with",
			      cuda, cudnn ? " and " : "", cudnn ? cudnn : "",
			      note ? doctor_format(" Note: %s.", note) : "");
	DoctorStrings missing = { 0 };

	if (option->toolkit_supply == ELSEWHERE)
		doctor_push(&missing, cuda);
	if (option->cudnn_supply == ELSEWHERE)
		doctor_push(&missing, doctor_format("%s for %s", cudnn, cuda));
	if (missing.count)
		doctor_add_finding(
			report, "framework-stack-missing", DOCTOR_REFUSE, message,
			doctor_format("The repository lacks %s. Download that from NVIDIA and "
				      "publish it:\n"
				      "gpu-stack build --repo DIR DOWNLOAD...",
				      doctor_join(missing, " and ")));
	else
		doctor_add_finding(report, "framework-stack", DOCTOR_INFO, message,
				   install_remedy(report->host, option));
	doctor_rule_stack_fits_system(report,
				      doctor_resolve_stack(report->host, option->series, NULL));
}

int doctor_check_framework(const DoctorHost *host, const char *wanted, DoctorReport *report,
			   const char **problem)
{
	DoctorTable rows = rows_for(host->tables.frameworks, wanted, problem);

	if (!rows.count)
		return -EINVAL;

	Option option = best_option(host, rows);

	if (!option.row) {
		*problem = doctor_format("the tables name no CUDA for %s", wanted);
		return -ENOENT;
	}
	*report = (DoctorReport){ .host = host };
	if (is_bundled(option.row))
		doctor_add_finding(
			report, "framework-stack", DOCTOR_INFO,
			doctor_format(
				"%s brings its own CUDA and cuDNN. Take its build for CUDA %s.",
				title_of(option.row), option.series),
			host->driver.version ? "It needs only the driver, which is installed."
					     : "It needs only a driver:\nsudo gpu-doctor driver");
	else
		report_stack(report, &option);
	judge(report, &option);
	return 0;
}
