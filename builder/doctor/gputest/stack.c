#include "builder/doctor/gputest/stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"

const char *gputest_real_folder(const char *path)
{
	char real[4096];

	if (!path || !realpath(path, real) || !doctor_is_folder("", real))
		return NULL;
	return doctor_format("%s", real);
}

const char *gputest_stack_folder(const char *wanted)
{
	if (wanted && strchr(wanted, '/'))
		return gputest_real_folder(wanted);
	if (wanted && !doctor_version_valid(wanted))
		return NULL;
	if (wanted)
		return gputest_real_folder(
			doctor_format("/usr/local/cuda-%s", doctor_version_prefix(wanted, 2)));

	const char *chosen = gputest_real_folder(getenv("CUDA_HOME"));

	return chosen ? chosen : gputest_real_folder("/usr/local/cuda");
}

const char *gputest_stack_series(const char *folder)
{
	const char *series = doctor_after(doctor_base_name(folder), "cuda-");

	if (!series || !doctor_version_valid(series))
		return NULL;
	return series;
}

const char *gputest_stack_libraries(const char *folder)
{
	const char *usual = doctor_format("%s/lib64", folder);

	/* Toolkits before 2.3 have only lib. */
	return doctor_is_folder("", usual) ? usual : doctor_format("%s/lib", folder);
}

/* A soname has one field or two (libcudart.so.11.0, libcudart.so.12), and is the shortest link. */
DoctorStrings gputest_stack_sonames(const char *folder, const char *name)
{
	const char *prefix = doctor_format("lib%s.so.", name);
	DoctorStrings versions = { 0 }, majors = { 0 }, sonames = { 0 };

	doctor_foreach (file, doctor_list("", gputest_stack_libraries(folder))) {
		const char *version = doctor_after(*file, prefix);

		if (version && doctor_version_valid(version)) {
			doctor_push(&versions, version);
			doctor_push_once(&majors, doctor_version_prefix(version, 1));
		}
	}
	doctor_version_sort(&majors);
	doctor_foreach (major, majors) {
		const char *shortest = NULL;

		doctor_foreach (version, versions)
			if (doctor_version_compare_to_limit(*version, *major) == 0 &&
			    (!shortest || strlen(*version) < strlen(shortest)))
				shortest = *version;
		doctor_push(&sonames, doctor_format("%s%s", prefix, shortest));
	}
	return sonames;
}

const char *gputest_stack_package(const char *series, const char *suffix)
{
	return doctor_format("gpu-stack-%s%s", series ? series : "X.Y", suffix);
}

/*
 * Stacks share sonames, and the default one's libraries win. A program that wants another stack
 * gets its folder in LD_LIBRARY_PATH from the modulefile, which the loader reads only at start.
 */
int gputest_stack_enter(const char *folder, char **arguments)
{
	const char *libraries = gputest_stack_libraries(folder);
	DoctorStrings path = doctor_split(getenv("LD_LIBRARY_PATH"), ":"), command = { 0 };

	if (doctor_equal(folder, gputest_stack_folder(NULL)))
		return 0;
	setenv("CUDA_HOME", folder, 1);
	setenv("LD_LIBRARY_PATH",
	       path.count ? doctor_format("%s:%s", libraries, doctor_join(path, ":")) : libraries,
	       1);
	doctor_push(&command, "gpu-doctor");
	for (char **argument = arguments; *argument; argument++)
		doctor_push(&command, *argument);
	execv("/proc/self/exe", (char *const *)command.items);
	return -errno;
}

const char *gputest_file_of(void *function)
{
	Dl_info found;
	char real[4096];

	if (!dladdr(function, &found) || !realpath(found.dli_fname, real))
		return "";
	return doctor_format("%s", real);
}

void *gputest_open_library(GputestJob *job)
{
	gputest_step(job, doctor_format("loading %s", job->soname));

	void *library = dlopen(job->soname, RTLD_NOW);

	if (!library)
		gputest_fail(job, "Run 'sudo ldconfig'; if that does not help, 'gpu-doctor check'.",
			     "the stack has %s, but a program cannot load it: %s", job->soname,
			     dlerror());
	return library;
}

void *gputest_library_call(GputestJob *job, void *library, const char *name)
{
	void *function = dlsym(library, name);

	if (!function)
		gputest_skip(job, NULL, "%s has no %s, which this test needs", job->soname, name);
	gputest_step(job, name);
	return function;
}

void gputest_pass_library(GputestJob *job, void *function, const char *version, const char *work)
{
	const char *libraries = gputest_stack_libraries(job->settings->stack_folder);
	const char *own = doctor_resolve("", doctor_format("%s/%s", libraries, job->soname));
	const char *loaded = gputest_file_of(function);

	gputest_note_text(job, "version", version);
	gputest_note_text(job, "file", loaded);
	gputest_pass(job, "%s (%s): %s%s", job->soname, version, work,
		     doctor_equal(loaded, own)
			     ? ""
			     : doctor_format("; programs load %s, not the stack's copy", loaded));
}
