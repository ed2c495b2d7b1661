/* Keeps the log of overridden refusals. */
#include "builder/doctor/report/report.h"

void doctor_log_overrides(const DoctorReport *report)
{
	time_t now = time(NULL);
	char date[32];

	if (*report->host->root)
		return;
	strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
	doctor_foreach (finding, report->findings) {
		if (!finding->overridden_by)
			continue;

		FILE *log = fopen(DOCTOR_OVERRIDE_LOG, "ae");

		if (!log)
			continue;
		fprintf(log, "%s %s overridden by %s: %s\n", date, finding->id,
			finding->overridden_by,
			doctor_join(doctor_words(doctor_printable(finding->message)), " "));
		fclose(log);
	}
}
