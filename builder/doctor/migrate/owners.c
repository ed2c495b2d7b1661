/* This file asks dpkg and rpm who owns a path, because a migration never moves a package's file. */
#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/migrate/plan.h"

/* dpkg may know a file of a merged /usr by either name. */
static const char *without_usr(const char *path)
{
	return doctor_after(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool file_list_has(const char *files, const char *path)
{
	const char *line = doctor_format("%s\n", without_usr(path));

	for (const char *at = files; (at = strstr(at, line)); at++)
		if (at == files || at[-1] == '\n' ||
		    (at - files > 4 && strncmp(at - 5, "\n/usr", 5) == 0))
			return true;
	return false;
}

static bool rpm_owns(const DoctorHost *host, const char *path)
{
	return doctor_run(DOCTOR_ARGV("rpm", "--root", *host->root ? host->root : "/", "--quiet",
				      "--query", "--file", "--", path),
			  NULL) == 0;
}

DoctorStrings doctor_unpackaged(const DoctorHost *host, DoctorStrings paths)
{
	DoctorStrings all = { 0 }, unowned = { 0 };
	bool has_rpm = host->system.manager != DOCTOR_APT &&
		       doctor_glob(host->root, "/var/lib/rpm/*").count +
			       doctor_glob(host->root, "/usr/lib/sysimage/rpm/*").count;

	if (paths.count && host->system.manager == DOCTOR_APT)
		doctor_foreach (list, doctor_glob(host->root, "/var/lib/dpkg/info/*.list"))
			doctor_push(&all, doctor_trim(doctor_read(host->root, *list)));

	const char *files = doctor_format("\n%s\n", doctor_join(all, "\n"));

	doctor_foreach (path, paths)
		if (!file_list_has(files, *path) && !(has_rpm && rpm_owns(host, *path)))
			doctor_push(&unowned, *path);
	return unowned;
}

bool doctor_has_packaged_driver(const DoctorHost *host)
{
	return host->installed.drivers.count || host->driver.other_packages.count;
}

bool doctor_holds_our_stack(const DoctorHost *host, const char *tree)
{
	doctor_foreach (stack, host->installed.stacks)
		if (doctor_equal(tree, doctor_format(DOCTOR_DEFAULT_CUDA "-%s",
						     doctor_version_prefix(*stack, 2))))
			return true;
	return false;
}
