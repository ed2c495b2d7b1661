#include "tests/helpers/doctor/examine.h"

#include <assert.h>

#include "builder/doctor/migrate/plan.h"
#include "builder/doctor/report/report.h"

static void print_forms(const DoctorReport *report, const DoctorRequest *request, FILE *reports)
{
	FILE *nowhere = fopen("/dev/null", "w");

	assert(nowhere);
	for (size_t i = 0; i < report->findings.count; i++)
		assert(*report->findings.items[i].message && report->findings.items[i].remedy);
	doctor_print_json(reports, report, request);
	doctor_print_text(nowhere, report, request);
	doctor_print_prometheus(nowhere, report);
	fclose(nowhere);
}

void examine_host(const char *root, FILE *reports)
{
	const DoctorHost *host = doctor_host_gather(root);
	DoctorRequest stack = { .stacks = doctor_words("11.2") };
	DoctorRequest driver = { .driver = { "535.261.03", DOCTOR_OPEN } };
	DoctorReport report = doctor_check_health(host);

	print_forms(&report, NULL, reports);
	report = doctor_check_install(host, &stack);
	print_forms(&report, &stack, reports);
	report = doctor_check_install(host, &driver);
	print_forms(&report, &driver, reports);
	doctor_choose_driver(host, stack.stacks, NULL);
	doctor_plan_migration(host, (DoctorMigrateOptions){ .use_uninstallers = true });
	doctor_release_all();
}
