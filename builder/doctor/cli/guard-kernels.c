#include "builder/doctor/cli/guard-kernels.h"

#include "builder/doctor/move/journal.h"
#include "builder/doctor/move/kmods.h"
#include "builder/doctor/pkgmgr/apt-kernels.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/kernel-holds.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/prebuilt.h"

static DoctorHost *with_offers(const DoctorHost *host, DoctorDriver driver, DoctorStrings offers)
{
	DoctorKmods kmods = { 0 };

	if (doctor_uses_dpkg(host) && driver.prebuilt)
		kmods = doctor_apt_kmods(driver);
	doctor_foreach (offer, offers) {
		DoctorStrings fields = doctor_split(*offer, "=");

		if (fields.count == 2)
			doctor_push(&kmods, (DoctorKmod){ .name = fields.items[0],
							  .version = fields.items[1] });
	}
	return doctor_host_with_kmods(host, kmods);
}

static void print_waiting(const DoctorHost *host)
{
	DoctorReport report = { .host = host };

	doctor_rule_waiting_kernels(&report);
	doctor_foreach (finding, report.findings)
		fprintf(stderr, "gpu-stack: %s [%s]\n", doctor_printable(finding->message),
			finding->id);
}

bool doctor_guard_hold_kernels(DoctorTransaction kernels, DoctorStrings offers)
{
	DoctorHost *host = doctor_host_gather("");
	DoctorKernelList offered = { 0 };
	DoctorPreference preference;

	/* A damaged preference has been reported, and the holds matter more. */
	doctor_ignore_failure(doctor_preference_read(host, &preference));

	DoctorHolds holds = doctor_holds_plan(host, preference);
	DoctorDriver update = { holds.release, holds.driver.module, true };

	if (!holds.installed || !holds.driver.prebuilt)
		return true;
	host = with_offers(host, holds.driver, offers);
	/* The catalog may promise an update whose modules have been withdrawn since. */
	if (!doctor_same_release(update, holds.driver) &&
	    !doctor_prebuilt_covers_host(host, update)) {
		holds.release = holds.driver.version;
		if (!doctor_uses_dpkg(host))
			printf("driver %s\n", update.version);
	}
	if (doctor_uses_dpkg(host)) {
		if (!doctor_move_is_switching() && !doctor_holds_write(host, &holds))
			return false;
		print_waiting(doctor_host_with_kmods(doctor_host_gather(""), host->offered.kmods));
		return true;
	}
	doctor_foreach (change, kernels)
		if (change->kernel)
			doctor_push(&offered, (DoctorKernel){ .release = change->kernel });
	doctor_foreach (kernel, offered)
		if (doctor_kernel_is_held(host, &holds, kernel))
			puts(kernel->release);
	/* Without the distribution's indexes, what was noted last stays. */
	if (!offered.count)
		return true;
	host->kernels.waiting = doctor_note_waiting_kernels(host, &holds, offered);
	print_waiting(host);
	return true;
}

bool doctor_guard_bring_modules(DoctorTransaction transaction, DoctorStrings offers)
{
	const DoctorHost *host = doctor_host_gather("");
	DoctorKmods needed;

	host = with_offers(host, doctor_driver_after(host, transaction), offers);
	if (!doctor_kmods_needed(host, transaction, &needed)) {
		/* The pins may be older than the indexes, and the next upgrade is to go through. */
		if (doctor_uses_dpkg(host))
			doctor_ignore_failure(doctor_guard_hold_kernels(transaction, offers));
		return false;
	}
	if (doctor_uses_dpkg(host))
		return doctor_kmods_fetch(needed);
	doctor_foreach (kmod, needed)
		printf("%s %s\n", kmod->name, kmod->version);
	return true;
}

bool doctor_guard_kernels_came(DoctorStrings kernels)
{
	bool installed = doctor_kmods_install_fetched();
	const DoctorHost *host = doctor_host_gather("");
	DoctorReport report = doctor_check_new_kernels(host, kernels);
	DoctorPreference preference;

	doctor_print_findings(stderr, &report, DOCTOR_WARN);
	if (doctor_uses_dpkg(host))
		doctor_kmods_purge_unused(host);
	/* Before the first install too, the kernels decide between prebuilt modules and DKMS. */
	if ((host->offered.kmods.count || host->driver.prebuilt) && !doctor_move_is_switching() &&
	    doctor_preference_read(host, &preference))
		doctor_ignore_failure(doctor_holds_save(host, preference));
	return installed;
}
