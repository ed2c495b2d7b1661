#include "builder/doctor/pkgmgr/hold-patterns.h"

#include "builder/doctor/base/version.h"

/* The digits are spelt out, since dnf takes the dash of a range for the start of the release. */
static const char *digits_from(unsigned long first)
{
	return doctor_format("[%s]", &"0123456789"[first]);
}

DoctorStrings doctor_version_starts_from(const char *from)
{
	DoctorStrings starts = { 0 }, fields = doctor_split(from, ".");
	const char *same = "";

	for (size_t i = 0; i < fields.count; i++) {
		unsigned long least =
			doctor_version_major(fields.items[i]) + (i + 1 < fields.count);
		unsigned long tens = least / 10;

		if (tens < 10)
			doctor_push(&starts, doctor_format("%s%.0lu%s", same, tens,
							   digits_from(least % 10)));
		if (tens < 9)
			doctor_push(&starts, doctor_format("%s%s%s", same, digits_from(tens + 1),
							   digits_from(0)));
		same = doctor_format("%s%s[.]", same, fields.items[i]);
	}
	return starts;
}

const char *doctor_addon_packages(const DoctorAddonLimit *limit)
{
	return doctor_format("gpu-stack-%s-%s%s*", limit->series, limit->name, digits_from(0));
}
