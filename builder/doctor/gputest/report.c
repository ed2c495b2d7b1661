#include "builder/doctor/gputest/report.h"

#include <math.h>

#include "builder/doctor/base/json.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/gputest/gpu.h"

#define JSON_FORMAT 1

static int count_with(GputestJobs jobs, GputestResult result)
{
	int count = 0;

	doctor_foreach (job, jobs)
		count += job->result == result;
	return count;
}

GputestResult gputest_overall_result(GputestJobs jobs)
{
	if (count_with(jobs, GPUTEST_FAILED))
		return GPUTEST_FAILED;
	return count_with(jobs, GPUTEST_PASSED) ? GPUTEST_PASSED : GPUTEST_SKIPPED;
}

static const char *counts(GputestJobs jobs)
{
	return doctor_format("%d passed, %d failed, %d skipped", count_with(jobs, GPUTEST_PASSED),
			     count_with(jobs, GPUTEST_FAILED), count_with(jobs, GPUTEST_SKIPPED));
}

const char *gputest_summary(GputestJobs jobs)
{
	if (jobs.items[0].test == &gputest_probe)
		return jobs.items[0].message;
	doctor_foreach (job, jobs)
		if (job->result == GPUTEST_FAILED)
			return doctor_format(
				"%s; %s%s: %s", counts(jobs), job->test->name,
				job->device < 0 ? "" : doctor_format(" on GPU %d", job->device),
				job->message);
	return counts(jobs);
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

void gputest_print_heading(const GputestSettings *settings)
{
	const GputestMachine *machine = settings->machine;
	const char *cuda = gputest_cuda_version_text(machine->driver_cuda);

	printf("Driver %s%s; %s\n",
	       *machine->driver_version ? machine->driver_version : "of unknown version",
	       cuda ? doctor_format(", for CUDA up to %s", cuda) : "",
	       settings->stack_folder
		       ? doctor_format("stack %s", doctor_printable(settings->stack_folder))
		       : "no CUDA toolkit");
}

static void print_devices_of(const GputestJob *job)
{
	doctor_foreach (index, job->settings->devices) {
		const GputestDevice *device = &job->settings->machine->devices[*index];
		const char *title =
			doctor_format("GPU %d: %s", *index, doctor_printable(device->name));

		if (job->device == *index || job->device == GPUTEST_ALL_DEVICES)
			printf("%s%s\n", doctor_paint(stdout, DOCTOR_BOLD, title),
			       *device->pci_address ? doctor_format(" at %s", device->pci_address)
						    : "");
	}
}

static const char *painted(GputestResult result, const char *text)
{
	static const DoctorColour colours[] = { [GPUTEST_PASSED] = DOCTOR_GREEN,
						[GPUTEST_FAILED] = DOCTOR_RED,
						[GPUTEST_SKIPPED] = DOCTOR_YELLOW };

	return doctor_paint(stdout, colours[result], text);
}

void gputest_print_job(const GputestJob *job, const GputestJob *previous)
{
	if (!previous || previous->device != job->device)
		print_devices_of(job);
	printf("  %s %-10s %s\n",
	       painted(job->result, doctor_format("%-8s", gputest_result_name(job->result))),
	       job->test->name, doctor_printable(job->message));
	if (*job->remedy)
		printf("%22s%s\n", "", doctor_printable(job->remedy));
	fflush(stdout);
}

void gputest_print_job_long(const GputestJob *job, const GputestJob *previous)
{
	gputest_print_job(job, previous);
	for (const GputestFact *fact = job->facts; fact != job->facts + job->fact_count; fact++)
		printf("%11s%-40s %s\n", "", doctor_join(doctor_split(fact->key, "_"), " "),
		       *fact->text ? doctor_printable(fact->text)
				   : doctor_format("%.*g",
						   fact->number == (long long)fact->number ? 15 : 6,
						   fact->number));
}

void gputest_print_summary(GputestJobs jobs)
{
	puts(painted(gputest_overall_result(jobs), counts(jobs)));
}

static void write_job(DoctorJson *json, const GputestJob *job)
{
	doctor_json_begin_object(json, NULL);
	doctor_json_string(json, "name", job->test->name);
	if (job->device == GPUTEST_ALL_DEVICES)
		doctor_json_string(json, "device", NULL);
	else
		doctor_json_integer(json, "device", job->device);
	doctor_json_string(json, "library", job->soname);
	doctor_json_string(json, "result", gputest_result_name(job->result));
	doctor_json_string(json, "message", job->message);
	doctor_json_string(json, "remedy", or_null(job->remedy));
	doctor_json_number(json, "seconds", round(job->seconds * 1000) / 1000);
	doctor_json_begin_object(json, "facts");
	for (const GputestFact *fact = job->facts; fact != job->facts + job->fact_count; fact++) {
		if (*fact->text)
			doctor_json_string(json, fact->key, fact->text);
		else if (fact->number == (long long)fact->number)
			doctor_json_integer(json, fact->key, (long long)fact->number);
		else
			doctor_json_number(json, fact->key, fact->number);
	}
	doctor_json_end_object(json);
	doctor_json_end_object(json);
}

void gputest_print_json(const GputestSettings *settings, GputestJobs jobs)
{
	const GputestMachine *machine = settings->machine;
	DoctorJson json = { .out = stdout };

	doctor_json_begin_object(&json, NULL);
	doctor_json_integer(&json, "format", JSON_FORMAT);
	doctor_json_string(&json, "result", gputest_result_name(gputest_overall_result(jobs)));
	doctor_json_string(&json, "summary", gputest_summary(jobs));
	doctor_json_string(&json, "driver", or_null(machine->driver_version));
	doctor_json_string(&json, "driver_cuda", gputest_cuda_version_text(machine->driver_cuda));
	doctor_json_string(&json, "stack", settings->stack_series);
	doctor_json_string(&json, "stack_folder", settings->stack_folder);
	doctor_json_begin_array(&json, "devices");
	doctor_foreach (index, settings->devices) {
		const GputestDevice *device = &machine->devices[*index];

		doctor_json_begin_object(&json, NULL);
		doctor_json_integer(&json, "index", *index);
		doctor_json_string(&json, "name", device->name);
		doctor_json_string(&json, "pci_address", or_null(device->pci_address));
		doctor_json_string(&json, "compute_capability",
				   doctor_format("%d.%d", device->major, device->minor));
		doctor_json_end_object(&json);
	}
	doctor_json_end_array(&json);
	doctor_json_begin_array(&json, "tests");
	doctor_foreach (job, jobs)
		write_job(&json, job);
	doctor_json_end_array(&json);
	doctor_json_end_object(&json);
}
