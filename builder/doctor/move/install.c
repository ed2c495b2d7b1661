#include "builder/doctor/move/install.h"

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/move/builds.h"
#include "builder/doctor/move/modules.h"
#include "builder/doctor/move/scripts.h"

bool doctor_install_clear(const DoctorHost *host, DoctorDriverPackages files)
{
	DoctorDriverPackages installed, leaving = { 0 };

	if (!doctor_database_list(host, &installed))
		return false;
	doctor_foreach (package, installed) {
		const DoctorDriverPackage *file = doctor_packages_find(files, package->name, NULL);

		if (!file || !doctor_equal(file->full_version, package->full_version))
			doctor_push(&leaving, *package);
	}
	return doctor_database_remove(host, leaving);
}

bool doctor_install_unpack(const DoctorHost *host, DoctorDriver driver, DoctorDriverPackages files)
{
	const char *name = doctor_module_package(driver);
	DoctorStrings record = { 0 };

	/* Every release's scripts let a driver pass that is on record, and remove any other. */
	doctor_foreach (kind, doctor_words("dkms prebuilt"))
		doctor_foreach (path,
				doctor_glob("", doctor_format(DOCTOR_INSTALLED_FOLDER
							      "/" DOCTOR_DRIVER_PREFIX "*-%s*",
							      *kind)))
			doctor_delete(*path);
	doctor_push(&record, doctor_format("driver %s %s", driver.version, driver.module));
	return doctor_list_write(doctor_format(DOCTOR_INSTALLED_FOLDER "/%s", name), record) &&
	       doctor_database_install(host, files);
}

void doctor_install_set_up(const DoctorHost *host, const DoctorMove *move, DoctorDriver driver)
{
	bool lacks_modules = driver.prebuilt || !doctor_exists("", DOCTOR_MODULES_BUILT);

	/* DKMS goes by its note, and takes a missing or truncated module for installed. */
	doctor_foreach (kernel, host->kernels.installed) {
		if (doctor_builds_have(kernel->release, driver) &&
		    !doctor_modules_work(kernel->release, driver)) {
			doctor_modules_delete(kernel->release);
			lacks_modules = true;
		}
	}
	doctor_database_configure(host, !move->in_hook);
	if (lacks_modules)
		doctor_ignore_failure(doctor_run_quietly(DOCTOR_ARGV(DOCTOR_BUILD_MODULES)));
	/* DKMS leaves this out for a kernel that has no index yet. */
	doctor_foreach (kernel, host->kernels.installed)
		if (lacks_modules && !doctor_modules_work(kernel->release, driver))
			doctor_ignore_failure(
				doctor_run_quietly(DOCTOR_ARGV("depmod", "-a", kernel->release)));
	if (doctor_exists("", "/usr/lib/gpu-stack/select-graphics"))
		doctor_ignore_failure(
			doctor_run_quietly(DOCTOR_ARGV("/usr/lib/gpu-stack/select-graphics")));
	doctor_ignore_failure(doctor_run_function(DOCTOR_ARGV("with_timeout", "/sbin/ldconfig"),
						  (DoctorStep){ .quiet = true }));
}
