/* A toolkit against the cards, the driver, cuDNN and the system. */
#include <string.h>

#include "builder/doctor/rules/rules.h"

/* A "?" takes the value of the release before. */
static const char *cell_or_earlier(const DoctorHost *host, const DoctorRow *row, const char *column)
{
	while (row && row != host->tables.cuda.items && !doctor_cell(row, column))
		row--;
	return doctor_cell(row, column);
}

static bool at_least(const char *version, const char *minimum)
{
	return minimum && doctor_version_compare(version, minimum) >= 0;
}

typedef enum {
	RUNS,
	RUNS_IN_PART,
	MAY_NOT_RUN,
	CANNOT_RUN
} Support;

static Support driver_support(const DoctorHost *host, const char *driver, const char *stack)
{
	const DoctorRow *row = doctor_cuda_row(&host->tables, stack);
	const DoctorRow *branch = doctor_branch_row(&host->tables, driver);
	const char *minimum = cell_or_earlier(host, row, "min_driver");
	const char *newest = doctor_cell(branch, "cuda_max");
	bool beyond_branch = newest && doctor_version_compare_to_limit(stack, newest) > 0;

	if (!row)
		return RUNS;
	/* CUDA 9.1 came with a driver below its own documented minimum. */
	if (!beyond_branch &&
	    (at_least(driver, minimum) || at_least(driver, doctor_cell(row, "bundled_driver"))))
		return RUNS;
	if (at_least(driver, doctor_cell(row, "min_driver_mvc")))
		return RUNS_IN_PART;
	if (at_least(driver, minimum))
		return RUNS;
	return doctor_confirmed(row, "min_driver") || doctor_confirmed(row, "min_driver_mvc") ||
			       (beyond_branch && doctor_confirmed(branch, "cuda_max"))
		       ? CANNOT_RUN
		       : MAY_NOT_RUN;
}

bool doctor_driver_runs_stack(const DoctorHost *host, const char *driver, const char *stack)
{
	return driver_support(host, driver, stack) != CANNOT_RUN;
}

/*
 * A series stands for its newest release that the driver runs, since later ones are held back. The
 * repository's releases count, or else those in the tables.
 */
const char *doctor_resolve_stack(const DoctorHost *host, const char *stack, const char *driver)
{
	DoctorStrings releases = { 0 };

	if (!doctor_equal(doctor_version_prefix(stack, 2), stack))
		return stack;
	doctor_foreach (offered, host->offered.stacks)
		if (doctor_version_compare_to_limit(*offered, stack) == 0)
			doctor_push(&releases, *offered);
	if (!releases.count)
		doctor_foreach (row, host->tables.cuda)
			if (doctor_equal(doctor_cell(row, "series"), stack))
				doctor_push(&releases, doctor_cell(row, "version"));
	for (size_t i = releases.count; i > 0; i--)
		if (i == 1 || !driver ||
		    driver_support(host, driver, releases.items[i - 1]) <= RUNS_IN_PART)
			return releases.items[i - 1];
	return stack;
}

void doctor_rule_stack_fits_driver(DoctorReport *report, const char *stack, const char *driver,
				   DoctorLevel worst)
{
	const DoctorRow *row = doctor_cuda_row(&report->host->tables, stack);
	const char *full = cell_or_earlier(report->host, row, "min_driver");
	const char *least = doctor_cell(row, "min_driver_mvc");
	Support support = driver_support(report->host, driver, stack);

	if (support == RUNS || !full)
		return;
	if (support == RUNS_IN_PART)
		doctor_add_finding(
			report, "minor-version-compatibility", DOCTOR_INFO,
			doctor_format("CUDA %s runs on driver %s, but without its newest calls, "
				      "and its PTX cannot be compiled.",
				      stack, driver),
			"Build native code for your GPU (-arch=sm_NN), or use a later driver.");
	else
		doctor_add_finding(report, "driver-too-old",
				   support == CANNOT_RUN ? worst : DOCTOR_WARN,
				   doctor_format("CUDA %s needs driver %s or later, not %s.", stack,
						 least ? least : full, driver),
				   "Use a later driver or an earlier CUDA.");
}

static const char *last_series_for(const DoctorHost *host, const char *capability)
{
	const char *series = NULL;

	doctor_foreach (row, host->tables.cuda)
		if (at_least(capability, doctor_cell(row, "cc_min")))
			series = doctor_cell(row, "series");
	return series;
}

static const char *first_series_for(const DoctorHost *host, const char *capability)
{
	doctor_foreach (row, host->tables.cuda)
		if (doctor_cell(row, "cc_max") && at_least(doctor_cell(row, "cc_max"), capability))
			return doctor_cell(row, "series");
	return NULL;
}

static bool is_below(DoctorCard card, const DoctorRow *row)
{
	const char *capability = doctor_cell(card.chip, "cc"), *least = doctor_cell(row, "cc_min");

	return capability && least && !at_least(capability, least);
}

/* A chip's architecture settles the first number of its capability, confirmed or not. */
static bool is_surely_below(DoctorCard card, const DoctorRow *row)
{
	return is_below(card, row) && doctor_confirmed(row, "cc_min") &&
	       (doctor_confirmed(card.chip, "cc") ||
		(doctor_confirmed(card.chip, "arch") &&
		 !at_least(doctor_cell(card.chip, "cc"),
			   doctor_version_prefix(doctor_cell(row, "cc_min"), 1))));
}

void doctor_rule_stack_fits_cards(DoctorReport *report, const char *stack, DoctorLevel worst)
{
	const DoctorHost *host = report->host;
	const DoctorRow *row = doctor_cuda_row(&host->tables, stack);
	const char *series = doctor_version_prefix(stack, 2), *most = doctor_cell(row, "cc_max");
	DoctorCards cards = doctor_cards(host);

	/* While one card can use it, the stack is of use. */
	doctor_foreach (card, cards)
		if (!is_surely_below(*card, row))
			worst = DOCTOR_WARN;
	doctor_foreach (card, cards) {
		const char *capability = doctor_cell(card->chip, "cc"), *other;

		if (is_below(*card, row)) {
			other = last_series_for(host, capability);
			doctor_add_finding(
				report, "gpu-too-old", worst,
				doctor_format("CUDA %s needs compute capability %s, and the %s "
					      "has %s.",
					      series, doctor_cell(row, "cc_min"), card->label,
					      capability),
				other ? doctor_format("CUDA %s is the last for this card.", other)
				      : "No known toolkit supports this card.");
		} else if (capability && most &&
			   doctor_version_compare_to_limit(capability,
							   doctor_version_prefix(most, 1)) > 0) {
			other = first_series_for(host, capability);
			doctor_add_finding(
				report, "gpu-newer-than-stack", DOCTOR_WARN,
				doctor_format("The %s (compute capability %s) is newer than CUDA "
					      "%s. Only PTX runs on it: a first start can take "
					      "minutes, and cuBLAS and cuDNN may fail.",
					      card->label, capability, series),
				other ? doctor_format("Use CUDA %s or later.", other)
				      : "Use the newest CUDA.");
		}
	}
}

void doctor_rule_cudnn_fits(DoctorReport *report, const char *cudnn, const char *series)
{
	const DoctorTables *tables = &report->host->tables;
	const DoctorRow *row = doctor_cudnn_row(tables, cudnn, series);

	/* cuDNN 4's one build serves later toolkits too, and 2 and 3 are named after CUDA. */
	if (!row && doctor_cudnn_row(tables, cudnn, NULL) && at_least(cudnn, "5") &&
	    at_least(series, "7.5"))
		doctor_add_finding(
			report, "cudnn-mismatch", DOCTOR_WARN,
			doctor_format("No build of cuDNN %s for CUDA %s is known.", cudnn, series),
			doctor_format("Use a cuDNN download made for CUDA %s.", series));
	doctor_foreach (card, doctor_cards(report->host))
		if (is_below(*card, row) && !is_below(*card, doctor_cuda_row(tables, series)))
			doctor_add_finding(
				report, "gpu-too-old-for-cudnn", DOCTOR_WARN,
				doctor_format("cuDNN %s needs compute capability %s, and the %s "
					      "has %s.",
					      cudnn, doctor_cell(row, "cc_min"), card->label,
					      doctor_cell(card->chip, "cc")),
				"The toolkit still works. For deep learning use an earlier cuDNN "
				"or a later card.");
}

static void check_gcc(DoctorReport *report, const char *stack, const DoctorRow *row)
{
	const DoctorToolkits *toolkits = &report->host->toolkits;
	const char *limit = doctor_cell(row, "gcc_max"), *found = toolkits->gcc.version;
	const DoctorCompiler *usable = NULL;

	if (!limit || !found || doctor_version_compare_to_limit(found, limit) <= 0)
		return;
	doctor_foreach (other, toolkits->other_compilers)
		if (doctor_version_compare_to_limit(other->version, limit) <= 0 &&
		    (!usable || doctor_version_compare(other->version, usable->version) > 0))
			usable = other;
	doctor_add_finding(
		report, "gcc-too-new", DOCTOR_WARN,
		doctor_format("nvcc of CUDA %s takes gcc up to %s, and the system's is %s. "
			      "Programs that are already built run all the same.",
			      stack, limit, found),
		usable ? doctor_format("Compile with gcc %s, which is installed:\nnvcc -ccbin %s",
				       usable->version, usable->path)
		       : doctor_format("Install gcc %s or older beside it, and name that with "
				       "nvcc's -ccbin.",
				       limit));
}

/* The oldest glibc among the distributions that NVIDIA built the release for. */
static const char *least_glibc(const DoctorHost *host, const DoctorRow *row)
{
	const char *least = NULL;

	doctor_foreach (name, doctor_split(cell_or_earlier(host, row, "distros"), ",")) {
		size_t letters = strcspn(*name, "0123456789");
		const char *glibc =
			doctor_cell(doctor_distro_row(&host->tables, doctor_copy(*name, letters),
						      *name + letters),
				    "glibc");

		if (glibc && !at_least(glibc, least))
			least = glibc;
	}
	return least;
}

void doctor_rule_stack_fits_glibc(DoctorReport *report, const char *stack)
{
	const DoctorHost *host = report->host;
	const char *glibc = least_glibc(host, doctor_cuda_row(&host->tables, stack));

	if (glibc && host->system.glibc && !at_least(host->system.glibc, glibc))
		doctor_add_finding(
			report, "glibc-too-old", DOCTOR_WARN,
			doctor_format("CUDA %s was built for systems with glibc %s or later, and "
				      "this one has %s.",
				      stack, glibc, host->system.glibc),
			"Use an earlier CUDA, or run this one in a container.");
}

void doctor_rule_stack_fits_system(DoctorReport *report, const char *stack)
{
	const DoctorRow *row = doctor_cuda_row(&report->host->tables, stack);

	if (!row)
		doctor_add_finding(
			report, "stack-unknown", DOCTOR_WARN,
			doctor_format("CUDA %s is not in the tables, so it cannot be checked.",
				      stack),
			"Check the version. After installing a newer one, try it:\ngpu-doctor "
			"test");
	check_gcc(report, stack, row);
	doctor_rule_stack_fits_glibc(report, stack);
}
