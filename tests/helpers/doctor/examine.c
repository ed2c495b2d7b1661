#include "tests/helpers/doctor/examine.h"

#include <assert.h>

#include "builder/doctor/migrate/plan.h"
#include "builder/doctor/report/report.h"

static void print_forms(DoctorReport report, const DoctorRequest *request, FILE *json)
{
	static FILE *nowhere;

	if (!nowhere)
		nowhere = fopen("/dev/null", "w");
	assert(nowhere);
	for (size_t i = 0; i < report.findings.count; i++)
		assert(*report.findings.items[i].message && report.findings.items[i].remedy);
	if (json)
		doctor_print_json(json, &report, request);
	doctor_print_text(nowhere, &report, request);
	doctor_print_prometheus(nowhere, &report);
}

const DoctorHost *gather_host(const char *root)
{
	DoctorHost *host = doctor_host_gather(root);

	doctor_gather_health(host);
	return host;
}

void examine_host(const DoctorHost *host, Question question, FILE *json)
{
	DoctorRequest stack = { .stacks = doctor_words("11.2") };
	DoctorRequest driver = { .driver = { .version = "535.261.03", .module = DOCTOR_OPEN } };

	if (question == ASK_HEALTH)
		print_forms(doctor_check_health(host), NULL, json);
	else if (question == ASK_STACK)
		print_forms(doctor_check_install(host, &stack), &stack, json);
	else if (question == ASK_DRIVER)
		print_forms(doctor_check_install(host, &driver), &driver, json);
	else if (question == ASK_CHOICE)
		doctor_choose_driver(host, stack.stacks, NULL);
	else
		doctor_plan_migration(host, (DoctorMigrateOptions){ .use_uninstallers = true });
}
