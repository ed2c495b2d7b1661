/* Judges a toolkit against the cards, the driver, cuDNN and the system. */
#include "builder/doctor/rules/stacks.h"

#include "builder/doctor/rules/rules.h"

bool doctor_driver_runs_stack(const DoctorHost *host, const char *driver, const char *stack)
{
	DoctorAnswer answer = doctor_compat_driver_for_cuda(&host->tables, driver, stack);

	return !(doctor_compat_objects(answer) && answer.confirmed);
}

static DoctorStrings releases_in(DoctorStrings versions, const char *series)
{
	DoctorStrings releases = { 0 };

	doctor_foreach (version, versions)
		if (doctor_version_compare_to_limit(*version, series) == 0)
			doctor_push(&releases, *version);
	return releases;
}

/* The newest release that the driver runs is meant, because later ones are held back. */
const char *doctor_resolve_stack(const DoctorHost *host, const char *stack, const char *driver)
{
	if (!doctor_equal(doctor_version_prefix(stack, 2), stack))
		return stack;

	DoctorStrings releases = releases_in(host->offered.stacks, stack);

	if (!releases.count)
		doctor_foreach (row, host->tables.cuda)
			if (doctor_equal(doctor_cell(row, "series"), stack))
				doctor_push(&releases, doctor_cell(row, "version"));
	for (size_t i = releases.count; i > 0; i--) {
		const char *release = releases.items[i - 1];

		if (i == 1 || !driver ||
		    !doctor_compat_objects(
			    doctor_compat_driver_for_cuda(&host->tables, driver, release)))
			return release;
	}
	return stack;
}

void doctor_rule_stack_fits_driver(DoctorReport *report, const char *stack, const char *driver,
				   DoctorLevel worst)
{
	DoctorAnswer answer = doctor_compat_driver_for_cuda(&report->host->tables, driver, stack);

	if (answer.support == DOCTOR_NATIVE_CODE_ONLY)
		doctor_add_finding(
			report, "minor-version-compatibility", DOCTOR_INFO,
			doctor_format("CUDA %s runs on driver %s, but without its newest calls, "
				      "and its PTX cannot be compiled.",
				      stack, driver),
			"Build native code for your GPU (-arch=sm_NN), or use a later driver.");
	else if (answer.support == DOCTOR_TOO_OLD)
		doctor_add_finding(
			report, "driver-too-old", answer.confirmed ? worst : DOCTOR_WARN,
			answer.limit
				? doctor_format("CUDA %s needs driver %s or later, not %s.", stack,
						answer.limit, driver)
				: doctor_format("CUDA %s needs a later branch than that of driver "
						"%s, which was made for an earlier major version.",
						stack, driver),
			"Use a later driver or an earlier CUDA.");
}

static void check_card(DoctorReport *report, DoctorCard card, const char *stack, DoctorLevel worst)
{
	const DoctorTables *tables = &report->host->tables;
	DoctorAnswer answer = doctor_compat_card_for_cuda(tables, card.chip, stack);

	/* A card without any row has its own finding. */
	if (card.chip && !doctor_cell(card.chip, "cc"))
		doctor_add_finding(
			report, "gpu-unknown", DOCTOR_WARN,
			doctor_format("The compatibility tables lack the compute capability of the "
				      "%s, so it is not known which CUDA runs on it.",
				      card.label),
			"Take the newest driver and toolkit, and try them with gpu-doctor test.");
	if (!doctor_compat_objects(answer))
		return;

	const char *series = doctor_version_prefix(stack, 2);
	const char *capability = doctor_cell(card.chip, "cc");
	DoctorRange usable = doctor_compat_series_for_card(tables, card.chip);

	if (answer.support == DOCTOR_TOO_OLD)
		doctor_add_finding(
			report, "gpu-too-old", worst,
			doctor_format("CUDA %s needs compute capability %s, and the %s has %s.",
				      series, answer.limit, card.label, capability),
			usable.newest
				? doctor_format("CUDA %s is the last for this card.", usable.newest)
				: "No known toolkit supports this card.");
	else
		doctor_add_finding(
			report, "gpu-newer-than-stack", DOCTOR_WARN,
			doctor_format("The %s (compute capability %s) is newer than CUDA "
				      "%s. Only PTX runs on it: a first start can take "
				      "minutes, and cuBLAS and cuDNN may fail.",
				      card.label, capability, series),
			usable.oldest ? doctor_format("Use CUDA %s or later.", usable.oldest)
				      : "Use the newest CUDA.");
}

void doctor_rule_stack_fits_cards(DoctorReport *report, const char *stack, DoctorLevel worst)
{
	DoctorCards cards = doctor_cards(report->host);

	/* While one card may be able to use it, the stack is of use. */
	doctor_foreach (card, cards)
		if (!doctor_compat_card_for_cuda(&report->host->tables, card->chip, stack)
			     .confirmed)
			worst = DOCTOR_WARN;
	doctor_foreach (card, cards)
		check_card(report, *card, stack, worst);
}

static void report_unknown_cudnn(DoctorReport *report, const char *message)
{
	doctor_add_finding(report, "addon-unknown", DOCTOR_WARN, message,
			   "Look it up in NVIDIA's support matrix for that cuDNN. The repository's "
			   "cudnn.tsv can then be given the row.");
}

/* `is_listed` says that the tables have this build, perhaps without its least capability. */
static void check_card_for_cudnn(DoctorReport *report, DoctorCard card, const char *cudnn,
				 const char *series, bool is_listed)
{
	const DoctorTables *tables = &report->host->tables;
	DoctorAnswer answer = doctor_compat_card_for_cudnn(tables, card.chip, cudnn, series);
	const char *capability = doctor_cell(card.chip, "cc");

	/* A card that is unknown, or too old for the toolkit itself, has its own finding. */
	if (!capability ||
	    doctor_compat_card_for_cuda(tables, card.chip, series).support == DOCTOR_TOO_OLD)
		return;
	if (answer.support == DOCTOR_TOO_OLD)
		doctor_add_finding(
			report, "gpu-too-old-for-cudnn", DOCTOR_WARN,
			doctor_format("cuDNN %s needs compute capability %s, and the %s has %s.",
				      cudnn, answer.limit, card.label, capability),
			"The toolkit still works. For deep learning use an earlier cuDNN "
			"or a later card.");
	else if (answer.support == DOCTOR_NOT_IN_TABLES && is_listed)
		report_unknown_cudnn(report, doctor_format("The compatibility tables do not say "
							   "whether cuDNN %s supports the %s.",
							   cudnn, card.label));
}

void doctor_rule_cudnn_fits(DoctorReport *report, const char *cudnn, const char *series)
{
	const DoctorTables *tables = &report->host->tables;
	const DoctorRow *row = doctor_cudnn_row(tables, cudnn, series);
	/* cuDNN 4's one build serves later toolkits too, and 2 and 3 are named after CUDA. */
	bool lacks_row = !row && doctor_version_at_least(cudnn, "5") &&
			 doctor_version_at_least(series, "7.5");

	if (lacks_row && doctor_cudnn_row(tables, cudnn, NULL))
		doctor_add_finding(
			report, "cudnn-mismatch", DOCTOR_WARN,
			doctor_format("No build of cuDNN %s for CUDA %s is known.", cudnn, series),
			doctor_format("Use a cuDNN download made for CUDA %s.", series));
	else if (lacks_row)
		report_unknown_cudnn(
			report, doctor_format("cuDNN %s is not in the compatibility tables, so "
					      "only the limits of earlier releases are checked.",
					      cudnn));
	doctor_foreach (card, doctor_cards(report->host))
		check_card_for_cudnn(report, *card, cudnn, series, row != NULL);
}

static const char *takes(DoctorAnswer objection)
{
	return objection.confirmed ? "takes" : "probably takes only";
}

static void check_gcc(DoctorReport *report, const char *stack)
{
	const DoctorToolkits *toolkits = &report->host->toolkits;
	const char *found = toolkits->gcc.version;
	DoctorAnswer answer = doctor_compat_gcc_for_cuda(&report->host->tables, found, stack);
	const DoctorCompiler *usable = NULL;

	if (!doctor_compat_objects(answer))
		return;
	doctor_foreach (other, toolkits->other_compilers)
		if (doctor_version_compare_to_limit(other->version, answer.limit) <= 0 &&
		    (!usable || doctor_version_compare(other->version, usable->version) > 0))
			usable = other;
	doctor_add_finding(
		report, "gcc-too-new", DOCTOR_WARN,
		doctor_format("nvcc of CUDA %s %s gcc up to %s, and the system's is %s. "
			      "Programs that are already built run all the same.",
			      stack, takes(answer), answer.limit, found),
		usable ? doctor_format("Compile with gcc %s, which is installed: nvcc -ccbin %s",
				       usable->version, usable->path)
		       : doctor_format("Install gcc %s or older beside it, and name that with "
				       "nvcc's -ccbin.",
				       answer.limit));
}

static bool cards_refuse(const DoctorHost *host, const char *stack)
{
	DoctorReport trial = { .host = host };

	doctor_rule_stack_fits_cards(&trial, stack, DOCTOR_REFUSE);
	return doctor_count_findings(&trial, DOCTOR_REFUSE) > 0;
}

/* Returns the first series after `stack` that suits the cards and takes this glibc, or NULL. */
static const char *first_series_for_glibc(const DoctorHost *host, const char *stack)
{
	doctor_foreach (series, doctor_compat_known_series(&host->tables))
		if (doctor_version_compare(*series, stack) > 0 &&
		    !doctor_compat_objects(doctor_compat_glibc_for_cuda(
			    &host->tables, host->system.glibc, *series)) &&
		    !cards_refuse(host, *series))
			return *series;
	return NULL;
}

static void check_glibc_headers(DoctorReport *report, const char *stack)
{
	const DoctorHost *host = report->host;
	DoctorAnswer answer =
		doctor_compat_glibc_for_cuda(&host->tables, host->system.glibc, stack);

	if (!doctor_compat_objects(answer))
		return;

	const char *later = first_series_for_glibc(host, stack);

	doctor_add_finding(
		report, "glibc-too-new", DOCTOR_WARN,
		doctor_format("nvcc of CUDA %s %s glibc up to %s, and the system's is %s, whose "
			      "maths declarations conflict with CUDA's. Programs that are already "
			      "built run all the same.",
			      stack, takes(answer), answer.limit, host->system.glibc),
		doctor_format("Compile in a container with glibc %s or older%s.", answer.limit,
			      later ? doctor_format(", or use CUDA %s or later", later) : ""));
}

void doctor_rule_stack_fits_glibc(DoctorReport *report, const char *stack)
{
	const DoctorHost *host = report->host;
	const char *glibc = doctor_compat_min_glibc(&host->tables, stack);

	if (glibc && host->system.glibc && !doctor_version_at_least(host->system.glibc, glibc))
		doctor_add_finding(
			report, "glibc-too-old", DOCTOR_WARN,
			doctor_format("CUDA %s was built for systems with glibc %s or later, and "
				      "this one has %s.",
				      stack, glibc, host->system.glibc),
			"Use an earlier CUDA, or run this one in a container.");
}

static void check_system(DoctorReport *report, const char *stack, bool has_nvcc)
{
	if (!doctor_cuda_row(&report->host->tables, stack))
		doctor_add_finding(
			report, "stack-unknown", DOCTOR_WARN,
			doctor_format("CUDA %s is not in the compatibility tables, so only the "
				      "limits of earlier releases are checked.",
				      stack),
			"Check the version. After installing a newer one, try it:\ngpu-doctor "
			"test");
	if (has_nvcc) {
		check_gcc(report, stack);
		check_glibc_headers(report, stack);
	}
	doctor_rule_stack_fits_glibc(report, stack);
}

void doctor_rule_stack_fits_system(DoctorReport *report, const char *stack)
{
	check_system(report, stack, true);
}

void doctor_rule_toolkit_fits_system(DoctorReport *report, const DoctorToolkit *toolkit)
{
	check_system(report, toolkit->version, toolkit->has_nvcc);
}
