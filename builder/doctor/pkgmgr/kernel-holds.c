#include "builder/doctor/pkgmgr/kernel-holds.h"

#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/prebuilt.h"

DoctorHost *doctor_host_with_kmods(const DoctorHost *host, DoctorKmods offered)
{
	DoctorHost *copy = doctor_alloc(sizeof(*copy));

	*copy = *host;
	copy->offered.kmods = offered;
	return copy;
}

bool doctor_holds_cover_kernels(const DoctorHost *host, const DoctorHolds *holds)
{
	return holds->installed && holds->driver.prebuilt &&
	       !doctor_host_ignores(host, DOCTOR_KERNEL_WITHOUT_MODULE);
}

bool doctor_kernel_is_installed(const DoctorHost *host, const DoctorKernel *offered)
{
	doctor_foreach (kernel, host->kernels.installed)
		if (doctor_equal(kernel->release, offered->release) &&
		    doctor_equal(doctor_kernel_version(host, kernel),
				 doctor_kernel_version(host, offered)))
			return true;
	return false;
}

bool doctor_kernel_is_held(const DoctorHost *host, const DoctorHolds *holds,
			   const DoctorKernel *kernel)
{
	DoctorDriver after_upgrade = holds->driver;

	after_upgrade.version = holds->release;
	return doctor_holds_cover_kernels(host, holds) &&
	       !doctor_kernel_is_installed(host, kernel) &&
	       !doctor_has_prebuilt(host, after_upgrade, kernel);
}

static bool is_followed(const DoctorKernel *kernel, DoctorKernelList others)
{
	doctor_foreach (other, others)
		if (doctor_kernel_follows(other, kernel))
			return true;
	return false;
}

DoctorKernelList doctor_note_waiting_kernels(const DoctorHost *host, const DoctorHolds *holds,
					     DoctorKernelList offered)
{
	DoctorKernelList waiting = { 0 };
	DoctorStrings lines = { 0 };

	doctor_foreach (kernel, offered) {
		const char *version = kernel->package_version;
		const char *line =
			doctor_format("%s %s %s\n", kernel->release,
				      holds->release ? holds->release : "", version ? version : "");

		if (doctor_kernel_is_held(host, holds, kernel) && !doctor_has(lines, line) &&
		    !is_followed(kernel, host->kernels.installed) &&
		    !is_followed(kernel, offered)) {
			doctor_push(&waiting, *kernel);
			waiting.items[waiting.count - 1].awaited_driver = holds->release;
			doctor_push(&lines, line);
		}
	}
	/* The holds do not depend on this file, and dnf also runs for users who may not write it.
	 */
	if (lines.count)
		doctor_ignore_failure(doctor_write(host->root, DOCTOR_WAITING_KERNELS,
						   doctor_join(lines, ""), 0644));
	else
		unlink(doctor_outside_path(host->root, DOCTOR_WAITING_KERNELS));
	return waiting;
}
