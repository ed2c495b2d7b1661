#include "builder/doctor/gputest/after-boot.h"

#include <string.h>
#include <time.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/facts/host.h"
#include "builder/doctor/gputest/report.h"
#include "builder/doctor/gputest/stack.h"

/* This file has one line: RESULT DRIVER UNIX-TIME SUMMARY. */
#define RESULT_FILE "/var/lib/gpu-stack/last-test"
/*
 * This file lists the driver, GPUs and libraries that were tested. It is only ever compared, so a
 * change of its format costs one more test.
 */
#define STAMP_FILE RESULT_FILE ".stamp"
#define SETTING "test-after-boot"

bool gputest_after_boot_is_wanted(void)
{
	DoctorStrings words = doctor_split(
		doctor_setting(doctor_read("", DOCTOR_SETTINGS_FILE), SETTING), " \t#");

	if (words.count == 0 || strcasecmp(words.items[0], "yes") == 0)
		return true;
	/* Whoever wrote something else most likely meant to turn it off. */
	if (strcasecmp(words.items[0], "no") != 0)
		doctor_fail("%s: " SETTING " must be yes or no, not '%s'; taking it as no",
			    DOCTOR_SETTINGS_FILE, words.items[0]);
	return false;
}

static const char *stamp(const GputestSettings *settings)
{
	const GputestMachine *machine = settings->machine;
	DoctorStrings lines = { 0 };

	doctor_push(&lines, doctor_format("driver %s\n", machine->driver_version));
	for (int i = 0; i < machine->device_count; i++)
		doctor_push(&lines, doctor_format("gpu %s %s\n", machine->devices[i].pci_address,
						  machine->devices[i].name));
	/* The libraries' real names carry their full versions. */
	if (settings->stack_folder) {
		const char *folder = gputest_stack_libraries(settings->stack_folder);

		doctor_foreach (file, doctor_list("", folder))
			if (doctor_contains(*file, ".so."))
				doctor_push(&lines,
					    doctor_format("library %s/%s\n", folder, *file));
	}
	return doctor_join(lines, "");
}

bool gputest_after_boot_has_passed(const GputestSettings *settings)
{
	return doctor_after(doctor_read_line("", RESULT_FILE), "passed ") &&
	       doctor_equal(doctor_read("", STAMP_FILE), stamp(settings));
}

void gputest_after_boot_record(const GputestSettings *settings, GputestJobs jobs)
{
	const char *driver = settings->machine->driver_version;
	const char *line = doctor_format(
		"%s %s %lld %s\n", gputest_result_name(gputest_overall_result(jobs)),
		*driver ? driver : "unknown", (long long)time(NULL),
		doctor_printable(doctor_join(doctor_words(gputest_summary(jobs)), " ")));
	int error = doctor_write("", RESULT_FILE, line, 0644);

	if (!error)
		error = doctor_write("", STAMP_FILE, stamp(settings), 0644);
	if (error)
		doctor_fail("cannot keep the result in %s: %s", RESULT_FILE, strerror(-error));
}
