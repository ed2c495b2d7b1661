#include "builder/doctor/move/builds.h"

#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/move/modules.h"
#include "builder/doctor/move/scripts.h"
#include "builder/doctor/move/way-back.h"

/* specs/scripts/parts/build.sh builds here, and the driver's script installs from here. */
#define BUILDS "/var/lib/gpu-stack/modules"
#define UNPACKED DOCTOR_MOVE_FOLDER "/sources"

static const char *builds_of(DoctorDriver driver)
{
	return doctor_format(BUILDS "/%s-%s", driver.version, driver.module);
}

/* Returns the folder in which the copy of the last driver has the kernel's build, or NULL. */
static const char *previous_build(const char *kernel, DoctorDriver driver)
{
	const char *folder =
		doctor_format(DOCTOR_PREVIOUS DOCTOR_SAVED_MODULES DOCTOR_DKMS_TREE "/%s/%s",
			      driver.version, kernel);

	if (!doctor_same_driver(doctor_way_back_driver(DOCTOR_PREVIOUS), driver) ||
	    !doctor_glob("", doctor_format("%s/*/module/*.ko*", folder)).count)
		return NULL;
	return folder;
}

static bool is_built(const char *kernel, DoctorDriver driver)
{
	return doctor_is_folder("", doctor_format("%s/%s", builds_of(driver), kernel));
}

bool doctor_builds_have(const char *kernel, DoctorDriver driver)
{
	return !driver.prebuilt && (is_built(kernel, driver) || previous_build(kernel, driver));
}

/* The copy appears whole or not at all. */
DOCTOR_MUST_CHECK static bool copy_build(const char *from, const char *to)
{
	const char *folder = doctor_folder_name(to), *partial = doctor_format("%s/.copy", folder);

	doctor_delete(partial);
	if (doctor_make_folders("", folder) == 0 &&
	    doctor_run_quietly(DOCTOR_ARGV("cp", "-a", from, partial))) {
		doctor_delete(to);
		if (rename(partial, to) == 0)
			return true;
	}
	return !doctor_fail("cannot write %s", to);
}

/* dkms.conf names the patches by the path that they will have once installed. */
bool doctor_builds_unpack(const DoctorHost *host, const char *package, const char *version,
			  const char *folder)
{
	const char *sources = doctor_format("/usr/src/nvidia-%s", version);

	doctor_delete(folder);
	return doctor_database_extract(host, package, folder) &&
	       doctor_run_quietly(DOCTOR_ARGV("sed", "-i",
					      doctor_format("s,%s,%s&,g", sources, folder),
					      doctor_format("%s%s/dkms.conf", folder, sources)));
}

/*
 * Returns the kernels to build for. To fail early, those that must succeed come first, and of
 * them the newest.
 */
DOCTOR_MUST_CHECK static bool find_unbuilt(const DoctorHost *host, const DoctorMove *move,
					   DoctorStrings *unbuilt)
{
	DoctorStrings spare = { 0 };

	for (size_t i = host->kernels.installed.count; i > 0; i--) {
		const DoctorKernel *kernel = &host->kernels.installed.items[i - 1];
		const char *release = kernel->release,
			   *previous = previous_build(release, move->to);

		if (is_built(release, move->to) ||
		    (doctor_move_is_repair(move) && doctor_modules_work(release, move->to)))
			continue;
		if (previous &&
		    !copy_build(previous, doctor_format("%s/%s", builds_of(move->to), release)))
			return false;

		DoctorStrings *list = doctor_has(move->kernels, release) ? unbuilt : &spare;

		if (!previous && kernel->has_headers)
			doctor_push(list, release);
	}
	doctor_foreach (release, spare)
		doctor_push(unbuilt, *release);
	return true;
}

bool doctor_builds_make(const DoctorHost *host, const DoctorMove *move, const char *package)
{
	DoctorStrings unbuilt = { 0 }, failed = { 0 };
	DoctorDriver to = move->to;
	long cores = sysconf(_SC_NPROCESSORS_ONLN);

	if (!find_unbuilt(host, move, &unbuilt) ||
	    (unbuilt.count && package &&
	     !doctor_builds_unpack(host, package, to.version, UNPACKED)))
		return false;
	for (size_t i = 0; i < unbuilt.count; i++) {
		const char *kernel = unbuilt.items[i];
		DoctorStep step = {
			.cancellable = true,
			.quiet = true,
			.progress = doctor_format(
				"Building the modules for kernel %s (%zu of %zu) on %ld core%s.",
				kernel, i + 1, unbuilt.count, cores, cores == 1 ? "" : "s"),
		};

		if (doctor_run_function(DOCTOR_ARGV("build_aside", to.version, to.module,
						    package ? UNPACKED "/usr/src" : "/usr/src",
						    kernel),
					step))
			continue;
		if (doctor_is_cancelled())
			return false;
		if (doctor_has(move->kernels, kernel)) {
			if (!host->kernels.next ||
			    !doctor_equal(kernel, host->kernels.next->release))
				fprintf(stderr,
					"Kernel %s does not boot next. Remove it, or give up its "
					"module "
					"with GPU_STACK_IGNORE=kernel-loses-module.\n",
					kernel);
			return false;
		}
		printf("Kernel %s gets no module.\n", kernel);
		doctor_push(&failed, kernel);
	}
	doctor_delete(UNPACKED);
	return doctor_list_write(doctor_format("%s/failed", builds_of(to)), failed);
}

bool doctor_builds_skip_all_but(const DoctorHost *host, DoctorStrings kernels, DoctorDriver driver)
{
	DoctorStrings others = { 0 };

	doctor_foreach (kernel, host->kernels.installed)
		if (!doctor_has(kernels, kernel->release))
			doctor_push(&others, kernel->release);
	return doctor_list_write(doctor_format("%s/failed", builds_of(driver)), others);
}

bool doctor_builds_hand_over(DoctorDriver driver)
{
	const char *entry = doctor_format(DOCTOR_DKMS_TREE "/%s", driver.version);

	if (driver.prebuilt)
		return true;
	doctor_foreach (build, doctor_glob("", doctor_format("%s/[0-9]*", builds_of(driver))))
		if (!copy_build(*build, doctor_format("%s/%s", entry, doctor_base_name(*build))))
			return false;
	return true;
}

void doctor_builds_discard(void)
{
	doctor_delete(BUILDS);
}
