#include "builder/doctor/move/export.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/facts/host-files.h"
#include "builder/doctor/move/builds.h"
#include "builder/doctor/move/condition.h"
#include "builder/doctor/move/journal.h"
#include "builder/doctor/move/scripts.h"
#include "builder/doctor/rules/prebuilt.h"

/* Without the kernel itself, kernel-devel leaves nothing in /lib/modules. */
#define EL_HEADERS "/usr/src/kernels/"
/* The lock keeps out a second export, so what is here is left from one that was killed. */
#define WORK "/var/lib/gpu-stack/export"
#define FILES "/var/lib/gpu-stack/export/files"

static bool has_build_link(const char *release)
{
	return doctor_is_folder("", doctor_format("/lib/modules/%s/build", release));
}

DoctorKernelList doctor_exportable_kernels(const DoctorHost *host)
{
	DoctorStrings releases = doctor_list("", EL_HEADERS);
	DoctorKernelList kernels = { 0 };

	doctor_foreach (release, doctor_list("", "/lib/modules"))
		doctor_push_once(&releases, *release);
	doctor_version_sort(&releases);
	doctor_foreach (release, releases)
		if (has_build_link(*release) ||
		    doctor_exists("", doctor_format(EL_HEADERS "%s/Makefile", *release)))
			doctor_push(&kernels,
				    (DoctorKernel){ .release = *release,
						    .package_version = doctor_headers_version(
							    host, *release) });
	return kernels;
}

/* Returns the -dkms package's file, or NULL after printing the cause. */
static const DoctorDriverPackage *fetch_sources(const DoctorHost *host, DoctorDriver driver)
{
	DoctorReplacement request = { .from = doctor_installed_driver(host),
				      .to = driver,
				      .folder = WORK "/packages",
				      .everything = true };
	DoctorDriverPackages files;

	/* Only apt fetches one package without working out how it would be installed. */
	if (doctor_uses_dpkg(host))
		doctor_push(&request.wanted, doctor_module_package(driver));
	else
		request.wanted = doctor_same_parts(driver, (DoctorStrings){ 0 });
	if (!doctor_database_list(host, &request.installed) ||
	    !doctor_manager_fetch(host, &request, &files))
		return NULL;
	return doctor_packages_find(files, doctor_module_package(driver), driver.version);
}

DOCTOR_MUST_CHECK static bool build(DoctorDriver driver, const char *release)
{
	DoctorStrings call = doctor_words(doctor_format("build_aside %s %s " WORK
							"/sources/usr/src %s " WORK "/built",
							driver.version, driver.module, release));
	DoctorStep step = { .cancellable = true,
			    .quiet = true,
			    .progress =
				    doctor_format("Building the modules for kernel %s.", release) };

	if (!has_build_link(release)) {
		doctor_push(&call, "--kernelsourcedir");
		doctor_push(&call, doctor_format(EL_HEADERS "%s", release));
		/* NVIDIA's makefile does not hear of that from DKMS. */
		setenv("SYSSRC", call.items[call.count - 1], true);
	}
	return doctor_run_function(call.items, step);
}

static const char *describe(const DoctorHost *host, DoctorDriver driver, const DoctorKernel *kernel,
			    const DoctorDriverPackage *sources)
{
	const char *digest = "", *compiler = host->toolkits.gcc.version;
	const char *system = host->system.description;

	doctor_ignore_failure(doctor_run(DOCTOR_ARGV("sha256sum", sources->file), &digest));
	return doctor_format(
		"format=1\ndriver=%s\nflavour=%s\ndistribution=%s\npackages=%s\nkernel=%s\n"
		"kernel-version=%s\nsources=%s %s\nsources-sha256=%.64s\nbuilt-on=%s\ngcc=%s\n",
		driver.version, driver.module,
		host->system.kernel_vendor ? host->system.kernel_vendor : "linux",
		doctor_uses_dpkg(host) ? "deb" : "rpm", kernel->release,
		doctor_kernel_version(host, kernel), sources->name, sources->full_version, digest,
		system ? doctor_printable(system) : "", compiler ? compiler : "");
}

DOCTOR_MUST_CHECK static bool make_export(const DoctorHost *host, DoctorDriver driver,
					  const DoctorKernel *kernel, const char *file)
{
	puts("Fetching the sources. Nothing is installed.");

	const DoctorDriverPackage *sources = fetch_sources(host, driver);

	if (!sources ||
	    !doctor_builds_unpack(host, sources->file, driver.version, WORK "/sources") ||
	    !build(driver, kernel->release))
		return false;

	const char *licence =
		doctor_first_file(host, WORK "/sources/usr/share/doc/*/copyright " WORK
					     "/sources/usr/share/licenses/*/LICENSE");

	return doctor_list_write(FILES "/gpu-stack-modules.txt",
				 doctor_lines(describe(host, driver, kernel, sources))) &&
	       (!licence || doctor_run_quietly(DOCTOR_ARGV("cp", licence, FILES "/LICENSE"))) &&
	       doctor_run_function(DOCTOR_ARGV("pack_modules",
					       doctor_format(WORK "/built/%s", kernel->release),
					       FILES, file),
				   (DoctorStep){ .quiet = true });
}

bool doctor_export_modules(const DoctorHost *host, DoctorDriver driver, const DoctorKernel *kernel,
			   const char *file)
{
	/* `gpu-stack build` passes over a hidden file, should it scan the folder meanwhile. */
	const char *name = doctor_base_name(file);
	const char *partial =
		doctor_format("%.*s.%s.partial", (int)(strlen(file) - strlen(name)), file, name);
	FILE *trial = fopen(partial, "we");

	/* This is found out now, rather than after minutes of compiling. */
	if (!trial || fclose(trial) != 0)
		return !doctor_fail("cannot write %s: %s", file, strerror(errno));
	doctor_delete(WORK);

	bool made = make_export(host, driver, kernel, partial) &&
		    (rename(partial, file) == 0 ||
		     !doctor_fail("cannot write %s: %s", file, strerror(errno)));

	unlink(partial);
	doctor_delete(WORK);
	return made;
}
