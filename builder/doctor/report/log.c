#include "builder/doctor/rules/checks.h"

void doctor_log_overrides(const DoctorReport *report)
{
	time_t now = time(NULL);
	char date[32];

	if (*report->host->root)
		return;
	strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
	doctor_foreach (finding, report->findings) {
		FILE *log = finding->overridden_by ? fopen(DOCTOR_OVERRIDE_LOG, "ae") : NULL;

		if (!log)
			continue;
		fprintf(log, "%s %s overridden by %s: %s\n", date, finding->id,
			finding->overridden_by,
			doctor_join(doctor_words(doctor_printable(finding->message)), " "));
		fclose(log);
	}
}
