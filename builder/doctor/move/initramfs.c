#include "builder/doctor/move/initramfs.h"

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/move/scripts.h"

static const char *stamp_of(const DoctorKernel *kernel)
{
	struct stat status = { 0 };

	doctor_ignore_failure(doctor_stat("", kernel->initramfs, &status));
	return doctor_format("%s:%lld:%lld.%ld", kernel->release, (long long)status.st_size,
			     (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

DoctorStrings doctor_initramfs_stamps(const DoctorHost *host)
{
	DoctorStrings stamps = { 0 };

	doctor_foreach (kernel, host->kernels.installed)
		if (kernel->initramfs)
			doctor_push(&stamps, stamp_of(kernel));
	return stamps;
}

static bool is_older_than(const char *image, const char *path)
{
	struct stat made, arrived;

	if (!path || !doctor_stat("", image, &made) || !doctor_stat("", path, &arrived))
		return false;
	if (made.st_mtim.tv_sec != arrived.st_ctim.tv_sec)
		return made.st_mtim.tv_sec < arrived.st_ctim.tv_sec;
	return made.st_mtim.tv_nsec < arrived.st_ctim.tv_nsec;
}

DOCTOR_MUST_CHECK static bool rebuild(const DoctorKernel *kernel)
{
	return doctor_run_function(
		DOCTOR_ARGV("refresh_image", kernel->initramfs, kernel->release),
		(DoctorStep){ .quiet = true,
			      .progress = doctor_format("Rebuilding %s.", kernel->initramfs) });
}

bool doctor_initramfs_catch_up(const DoctorHost *host, const DoctorMove *move)
{
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel->initramfs &&
		    (doctor_has(move->images, stamp_of(kernel)) ||
		     is_older_than(kernel->initramfs, kernel->module_path) ||
		     is_older_than(kernel->initramfs, "/lib/modprobe.d/gpu-stack.conf")) &&
		    !rebuild(kernel))
			return false;
	return true;
}

bool doctor_initramfs_revert(const DoctorHost *host, const DoctorMove *move)
{
	bool rebuilt = true;

	doctor_foreach (kernel, host->kernels.installed) {
		if (!kernel->initramfs)
			continue;
		/* A rebuild that was cut off leaves this behind. */
		doctor_delete(doctor_format("%s.new", kernel->initramfs));

		/* After an upgrade the old driver also builds for a kernel that had no module. */
		bool gained_module = move->in_hook &&
				     !doctor_has(move->old_kernels, kernel->release) &&
				     is_older_than(kernel->initramfs, kernel->module_path);

		if (gained_module || !doctor_has(move->images, stamp_of(kernel)))
			rebuilt &= rebuild(kernel);
	}
	return rebuilt;
}
