/* Writes the holds as zypper's locks. */
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/pkgmgr/hold-files.h"
#include "builder/doctor/pkgmgr/hold-formats.h"
#include "builder/doctor/pkgmgr/kernel-holds.h"
#include "builder/doctor/rules/prebuilt.h"

#define ZYPPER_LOCKS "/etc/zypp/locks"
/* `zypper addlock` writes globs, so a lock with such a regular expression is ours. */
#define OUR_LOCK "solvable_name: ^gpu-stack-"
#define KERNEL_LOCK_END "(-base|-extra|-optional)?$"

static void lock(DoctorStrings *locks, const char *name, const char *versions)
{
	doctor_push(locks,
		    doctor_format("type: package\nmatch_type: regex\ncase_sensitive: on\n"
				  "solvable_name: ^%s\n%s",
				  name, versions ? doctor_format("version: %s\n", versions) : ""));
}

static DoctorStrings foreign_locks(const char *text)
{
	DoctorStrings locks = { 0 }, lines = doctor_lines(text);
	const char *entry = "";

	doctor_push(&lines, "");
	doctor_foreach (line, lines) {
		if (*doctor_trim(*line)) {
			entry = doctor_format("%s%s\n", entry, *line);
			continue;
		}
		if (*entry && !doctor_contains(entry, OUR_LOCK) &&
		    !doctor_contains(entry, KERNEL_LOCK_END))
			doctor_push(&locks, entry);
		entry = "";
	}
	return locks;
}

const char *doctor_holds_foreign_locks(const DoctorHost *host)
{
	return doctor_join(foreign_locks(doctor_read(host->root, ZYPPER_LOCKS)), "\n");
}

/* No hook of zypper's can bring a kernel's modules, so a kernel is locked until they are there. */
static void lock_kernels(DoctorStrings *locks, const DoctorHost *host)
{
	DoctorKernelList known = { 0 };

	doctor_foreach (kernel, host->kernels.installed)
		doctor_push(&known, *kernel);
	doctor_foreach (kmod, host->installed.kmods)
		doctor_push(&known, (DoctorKernel){ .release = kmod->kernel });
	doctor_foreach (kernel, known) {
		const char *flavour = strrchr(kernel->release, '-');
		bool is_newest = flavour != NULL;

		doctor_foreach (other, known)
			is_newest &=
				!doctor_kernel_follows(other, kernel) &&
				!(other < kernel && doctor_equal(other->release, kernel->release));
		/* The package's release has one more field than the kernel's. */
		if (is_newest)
			lock(locks, doctor_format("kernel%s" KERNEL_LOCK_END, flavour),
			     doctor_format("> %.*s.999", (int)(flavour - kernel->release),
					   kernel->release));
	}
}

/* A lock on the installed release would keep out the update that it is to follow. */
static void lock_other_releases(DoctorStrings *locks, const DoctorHolds *holds)
{
	const char *version = holds->driver.version;
	const char *names =
		holds->installed ? doctor_driver_package(version, "(-|$)") : DOCTOR_DRIVER_PREFIX;

	if (doctor_equal(version, holds->release)) {
		lock(locks, names, doctor_format("!= %s", version));
		return;
	}
	lock(locks, names, doctor_format("< %s", version));
	lock(locks, names, doctor_format("> %s", holds->release));
}

/* Only what is not installed is locked, so the driver can still be removed. */
bool doctor_holds_write_locks(const DoctorHost *host, const DoctorHolds *holds)
{
	DoctorStrings locks = foreign_locks(doctor_read(host->root, ZYPPER_LOCKS));
	const char *version = holds->driver.version;

	if (version) {
		doctor_foreach (rival, doctor_rival_module_packages(holds->driver))
			lock(&locks, doctor_format("%s$", *rival), NULL);
		doctor_foreach (failed, holds->failed)
			lock(&locks, doctor_driver_package(version, "(-|$)"),
			     doctor_format("== %s", *failed));
		if (holds->release)
			lock_other_releases(&locks, holds);
	}
	if (doctor_holds_cover_kernels(host, holds))
		lock_kernels(&locks, host);
	doctor_foreach (stack, holds->stacks)
		doctor_foreach (release, stack->too_new)
			lock(&locks, doctor_format("gpu-stack-%s(-|$)", stack->series),
			     doctor_format("== %s", *release));
	doctor_foreach (limit, holds->addons)
		if (limit->has_alternative)
			lock(&locks,
			     doctor_format("gpu-stack-%s-%s[0-9]", limit->series, limit->name),
			     doctor_format(">= %s", limit->from));
	return doctor_hold_file_write(host, ZYPPER_LOCKS, doctor_join(locks, "\n"));
}
