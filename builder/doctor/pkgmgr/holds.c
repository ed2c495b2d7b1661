#include "builder/doctor/pkgmgr/holds.h"

#include <stdio.h>

#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/apt-kernels.h"
#include "builder/doctor/pkgmgr/hold-formats.h"

bool doctor_holds_write(const DoctorHost *host, const DoctorHolds *holds)
{
	if (host->system.manager == DOCTOR_APT)
		return doctor_holds_write_pins(host, holds) && doctor_apt_hold_kernels(host, holds);
	if (host->system.manager == DOCTOR_ZYPPER)
		return doctor_holds_write_locks(host, holds);
	return doctor_holds_write_excludes(host, holds);
}

bool doctor_holds_save(const DoctorHost *host, DoctorPreference preference)
{
	DoctorHolds holds = doctor_holds_plan(host, preference);

	return doctor_holds_write(host, &holds) && doctor_preference_write(host, preference);
}

void doctor_hold_back_addons(const DoctorReport *refusal)
{
	DoctorPreference preference;

	doctor_foreach (finding, refusal->findings) {
		if (!doctor_equal(finding->id, DOCTOR_ADDON_DROPS_GPU))
			continue;
		if (!doctor_preference_read(refusal->host, &preference) ||
		    !doctor_holds_save(refusal->host, preference))
			fputs("Until the holds are written, upgrades are refused again.\n", stderr);
		return;
	}
}

void doctor_hold_back_update(DoctorDriver installed, DoctorDriver update)
{
	const DoctorHost *host = doctor_host_gather("");
	DoctorPreference preference;

	if (doctor_version_major(installed.version) == doctor_version_major(update.version) &&
	    doctor_version_compare(update.version, installed.version) > 0 &&
	    doctor_preference_read(host, &preference) && preference.follow &&
	    doctor_failed_updates_add(host, update) &&
	    doctor_holds_save(doctor_host_gather(""), preference))
		fprintf(stderr,
			"The next upgrade leaves driver %s out. To try it again:\n"
			"  sudo gpu-doctor driver %s --module %s --follow\n",
			update.version, update.version, update.module);
}
