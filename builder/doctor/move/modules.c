#include "builder/doctor/move/modules.h"

#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/move/scripts.h"

/* Returns a field of the module that modprobe would load, or NULL if that is missing or broken. */
static const char *module_field(const char *kernel, const char *module, const char *field)
{
	const char *value;

	if (doctor_run(DOCTOR_ARGV("sh", "-c", "modinfo -k \"$0\" -F \"$1\" \"$2\" 2>/dev/null",
				   kernel, field, module),
		       &value) != 0)
		return NULL;
	return doctor_trim(value);
}

/* Some modules of early drivers name no version. */
static bool has_version(const char *kernel, const char *module, const char *version)
{
	const char *found = module_field(kernel, module, "version");

	return found && (!*found || doctor_equal(found, version));
}

bool doctor_modules_work(const char *kernel, DoctorDriver driver)
{
	const char *licence = module_field(kernel, "nvidia", "license");
	const char *record = doctor_format(DOCTOR_DKMS_TREE "/kernel-%s-*/module/*.ko*", kernel);
	DoctorStrings recorded = doctor_glob("", record);

	if (!licence || !has_version(kernel, "nvidia", driver.version) ||
	    (doctor_equal(driver.module, DOCTOR_OPEN) ? doctor_equal(licence, "NVIDIA")
						      : doctor_contains(licence, "MIT")))
		return false;
	if (driver.prebuilt)
		return doctor_contains(module_field(kernel, "nvidia", "filename"),
				       "/updates/gpu-stack/");
	doctor_foreach (path, recorded)
		if (!has_version(kernel, doctor_split(doctor_base_name(*path), ".").items[0],
				 driver.version))
			return false;
	/* On EL a kernel may share the modules of another, which alone has the record. */
	return recorded.count ||
	       doctor_contains(module_field(kernel, "nvidia", "filename"), "/weak-updates/");
}

static DoctorStrings find_modules(const char *kernel, const char *names)
{
	/* Each distribution has DKMS use another folder. */
	static const char folders[] =
		"updates updates/dkms extra weak-updates kernel/drivers/video";
	DoctorStrings files = { 0 };

	doctor_foreach (folder, doctor_words(folders))
		doctor_foreach (name, doctor_words(names))
			doctor_foreach (path,
					doctor_glob("", doctor_format("/lib/modules/%s/%s/%s.ko*",
								      kernel ? kernel : "*",
								      *folder, *name)))
				doctor_push(&files, *path);
	return files;
}

/* NVIDIA's other modules, such as nvidia-fs, are not the driver's. */
DoctorStrings doctor_modules_files(const char *kernel)
{
	return find_modules(kernel, "nvidia nvidia-uvm nvidia-modeset nvidia-drm nvidia-peermem");
}

DoctorStrings doctor_modules_of_any_packager(void)
{
	DoctorStrings found = find_modules(NULL, "nvidia*"), paths = { 0 };

	doctor_foreach (entry, doctor_glob("", DOCTOR_DKMS_TREE "*"))
		doctor_push(&found, *entry);
	doctor_foreach (path, found)
		if (!doctor_after(doctor_base_name(*path), "nvidia-fs"))
			doctor_push(&paths, *path);
	return paths;
}

void doctor_modules_delete(const char *kernel)
{
	doctor_foreach (path, doctor_modules_files(kernel))
		unlink(*path);
	doctor_foreach (link, doctor_glob("", doctor_format(DOCTOR_DKMS_TREE "/kernel-%s-*",
							    kernel ? kernel : "*")))
		unlink(*link);
}

void doctor_modules_remove_others(const DoctorHost *host, DoctorDriver driver)
{
	DoctorStep quietly = { .quiet = true };

	doctor_foreach (kernel, host->kernels.installed) {
		const char *release = kernel->release;

		doctor_foreach (link, doctor_glob("", doctor_format(DOCTOR_DKMS_TREE "/kernel-%s-*",
								    release))) {
			DoctorStrings target = doctor_split(doctor_read_link("", *link), "/");

			if (target.count && !doctor_modules_work(release, driver))
				doctor_ignore_failure(doctor_run_function(
					DOCTOR_ARGV("with_build_timeout", "dkms", "remove", "-m",
						    "nvidia", "-v", target.items[0], "-k", release),
					quietly));
		}
	}
	doctor_ignore_failure(doctor_run_function(DOCTOR_ARGV("drop_unused_sources"), quietly));
}
