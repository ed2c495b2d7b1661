/* Prints a report for a person to read. */
#include <string.h>

#include "builder/doctor/base/terminal.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/rules.h"

enum {
	INDENT = 8,
	WIDTH = 100
};

static void print_wrapped(FILE *out, const char *text)
{
	size_t column = 0;

	doctor_foreach (word, doctor_words(doctor_printable(text))) {
		if (column && column + 1 + strlen(*word) > WIDTH) {
			putc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%s", column ? 1 : INDENT, "", *word);
	}
	if (column)
		putc('\n', out);
}

static void print_finding(FILE *out, const DoctorFinding *finding)
{
	static const DoctorColour colours[] = { DOCTOR_GREEN, DOCTOR_YELLOW, DOCTOR_RED };
	const char *level = doctor_format("%-*s", INDENT, doctor_level_name(finding->level));
	DoctorStrings remedy = doctor_lines(doctor_printable(finding->remedy));

	fprintf(out, "%s%s%s\n", doctor_paint(out, colours[finding->level], level),
		doctor_paint(out, DOCTOR_BOLD, finding->id),
		finding->overridden_by
			? doctor_format(" (a refusal, overridden by %s)", finding->overridden_by)
			: "");
	print_wrapped(out, finding->message);
	/* The lines after the first are commands, which stay unbroken for pasting. */
	for (size_t i = 0; i < remedy.count; i++) {
		if (i == 0)
			print_wrapped(out, remedy.items[i]);
		else
			fprintf(out, "%*s%s\n", INDENT + 4, "", remedy.items[i]);
	}
}

static void print_levels(FILE *out, const DoctorReport *report, DoctorLevel least)
{
	for (int level = DOCTOR_REFUSE; level >= (int)least; level--)
		doctor_foreach (finding, report->findings)
			if ((int)finding->level == level)
				print_finding(out, finding);
}

void doctor_print_findings(FILE *out, const DoctorReport *report, DoctorLevel least)
{
	DoctorStrings ids = { 0 };

	print_levels(out, report, least);
	doctor_foreach (finding, report->findings)
		if (finding->level == DOCTOR_REFUSE)
			doctor_push_once(&ids, finding->id);
	if (ids.count)
		fprintf(out, "To go ahead all the same, set GPU_STACK_IGNORE=%s.\n",
			doctor_join(ids, ","));
}

static void print_fact(FILE *out, const char *name, const char *value)
{
	fprintf(out, "%-*s%s\n", INDENT, name, doctor_printable(value));
}

static void print_machine(FILE *out, const DoctorHost *host)
{
	const DoctorKernels *kernels = &host->kernels;
	DoctorStrings parts = { 0 };

	doctor_push(&parts, host->system.description ? host->system.description : "Linux");
	if (host->system.place != DOCTOR_MACHINE)
		doctor_push(&parts, doctor_place_name(host->system.place));
	if (kernels->running_release)
		doctor_push(&parts, doctor_format("kernel %s", kernels->running_release));
	if (kernels->next && kernels->next != kernels->running)
		doctor_push(&parts, doctor_format("%s boots next", kernels->next->release));
	print_fact(out, "Host", doctor_join(parts, ", "));
	doctor_foreach (card, doctor_cards(host)) {
		const char *capability = doctor_cell(card->chip, "cc");
		size_t count = 0;

		doctor_foreach (gpu, host->bus.gpus)
			count += !gpu->passed_through &&
				 doctor_equal(doctor_format("%04x", gpu->device), card->id);
		print_fact(out, "GPU",
			   doctor_format("%zu x %s, compute capability %s", count, card->label,
					 capability ? capability : "unknown"));
	}
}

static void print_installed(FILE *out, const DoctorHost *host)
{
	const DoctorDriverState *driver = &host->driver;

	if (driver->origin)
		print_fact(out, "Driver",
			   doctor_format(
				   "%s (%s%s%s)", driver->version ? driver->version : "present",
				   doctor_origin_name(driver->origin), driver->module ? ", " : "",
				   driver->module ? driver->module : ""));
	doctor_foreach (toolkit, host->toolkits.installed)
		print_fact(out, "CUDA",
			   doctor_format(
				   "%s in %s (%s%s)", toolkit->version ? toolkit->version : "found",
				   toolkit->path, doctor_origin_name(toolkit->origin),
				   doctor_equal(toolkit->real_path, host->toolkits.default_path)
					   ? ", the default"
					   : ""));
}

static void print_libraries(FILE *out, const DoctorHost *host)
{
	doctor_foreach (library, host->paths.libraries) {
		const DoctorPathEntry *entry = library->entry;

		if (library->path && doctor_after(library->soname, "libcud"))
			print_fact(out, "Loads",
				   doctor_format("%s from %s (%s)", library->soname,
						 library->real_path,
						 entry && entry->file
							 ? doctor_format("%s:%d", entry->file,
									 entry->line)
							 : library->found_through));
	}
}

static const char *conclusion(const DoctorReport *report, const DoctorRequest *request)
{
	int status = doctor_exit_status(report);

	if (status == DOCTOR_EXIT_REBOOT)
		return "healthy once rebooted";
	if (status != DOCTOR_EXIT_OK)
		return request ? "refused" : "not healthy";
	return doctor_format("%s%s", request ? "may be installed" : "healthy",
			     doctor_count_findings(report, DOCTOR_WARN) ? ", with warnings" : "");
}

void doctor_print_text(FILE *out, const DoctorReport *report, const DoctorRequest *request)
{
	DoctorColour colour = doctor_count_findings(report, DOCTOR_REFUSE) ? DOCTOR_RED
			      : doctor_count_findings(report, DOCTOR_WARN) ? DOCTOR_YELLOW
									   : DOCTOR_GREEN;

	print_machine(out, report->host);
	print_installed(out, report->host);
	if (!request)
		print_libraries(out, report->host);
	putc('\n', out);
	if (request)
		doctor_print_findings(out, report, DOCTOR_INFO);
	else
		print_levels(out, report, DOCTOR_INFO);
	fprintf(out, "%sVerdict: %s\n", report->findings.count ? "\n" : "",
		doctor_paint(out, colour, conclusion(report, request)));
}
