/* `gpu-doctor new` makes a starter CUDA project, or a writable copy of NVIDIA's samples. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/embed.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/gputest/stack.h"

#define FIRST_SERIES_WITHOUT_SAMPLES "11.6"

DOCTOR_EMBED(project_makefile, "specs/project/Makefile");
DOCTOR_EMBED(project_cmake, "specs/project/CMakeLists.txt");
DOCTOR_EMBED(project_main, "specs/project/main.cu");
DOCTOR_EMBED(project_readme, "specs/project/README.md");

static const struct {
	const char *name, *text;
} project[] = {
	{ "Makefile", project_makefile },    { "CMakeLists.txt", project_cmake },
	{ "main.cu", project_main },	     { "README.md", project_readme },
	{ ".gitignore", "/app\n/build/\n" },
};

const char doctor_help_new[] =
	"Usage: gpu-doctor new [--samples [--stack VERSION]] DIR\n"
	"Makes DIR a small CUDA project that builds with make and with CMake.\n"
	"DIR must be new or empty.\n\n"
	"  --samples        make DIR a writable copy of NVIDIA's samples instead\n"
	"  --stack VERSION  whose samples (default: CUDA_HOME, else /usr/local/cuda)\n";

/* Returns the folder of the stack's samples. Ends the program if there are none. */
static const char *find_samples(const char *wanted)
{
	const char *stack = gputest_stack_folder(wanted);

	if (!stack)
		exit(wanted ? doctor_fail("the stack %s is not installed", wanted)
			    : doctor_fail("no CUDA toolkit is installed"));

	const char *samples = doctor_format("%s/samples", stack);
	const char *series = gputest_stack_series(stack);

	if (doctor_list("", samples).count > 0)
		return samples;
	if (series && doctor_version_compare(series, FIRST_SERIES_WITHOUT_SAMPLES) >= 0)
		exit(doctor_fail("CUDA %s comes without samples; NVIDIA keeps them at "
				 "https://github.com/NVIDIA/cuda-samples",
				 series));
	exit(doctor_fail("there are no samples in %s; install %s", stack,
			 gputest_stack_package(series, "-samples")));
}

/* Returns the folder's absolute path. Ends the program if it cannot be made or is not empty. */
static const char *make_empty_folder(const char *given)
{
	if (doctor_run(DOCTOR_ARGV("mkdir", "-p", "--", given), NULL) != 0)
		exit(doctor_fail("cannot make the folder %s", given));

	const char *folder = gputest_real_folder(given);

	if (!folder)
		exit(doctor_fail("%s: %s", given, strerror(errno)));
	if (doctor_list("", folder).count > 0)
		exit(doctor_fail("%s is not empty; name a new folder", given));
	return folder;
}

DOCTOR_MUST_CHECK static int write_project(const char *folder)
{
	for (size_t i = 0; i < DOCTOR_COUNT(project); i++) {
		const char *path = doctor_format("%s/%s", folder, project[i].name);
		int error = doctor_write("", path, project[i].text, 0644);

		if (error)
			return doctor_fail("%s: %s", path, strerror(-error));
	}
	return DOCTOR_EXIT_OK;
}

/* Links become copies, so that nothing in the folder leads back to what cannot be written. */
DOCTOR_MUST_CHECK static int copy_samples(const char *samples, const char *folder)
{
	if (doctor_run(DOCTOR_ARGV("cp", "-RL", doctor_format("%s/.", samples), folder), NULL) !=
		    0 ||
	    doctor_run(DOCTOR_ARGV("chmod", "-R", "u+w", folder), NULL) != 0)
		return doctor_fail("the copy of %s in %s is incomplete", samples, folder);
	return DOCTOR_EXIT_OK;
}

int doctor_cmd_new(int argc, char **argv)
{
	static const struct option options[] = {
		{ "samples", no_argument, NULL, 'n' },
		{ "stack", required_argument, NULL, 's' },
		{ 0 },
	};
	const char *stack = NULL;
	bool wants_samples = false;

	for (int option; (option = doctor_next_option(argc, argv, options)) != -1;) {
		if (option == 's')
			stack = optarg;
		else
			wants_samples = true;
	}
	if (argc - optind != 1 || !*argv[optind])
		return doctor_usage_error("new", "name one folder to make");
	if (stack && !wants_samples)
		return doctor_usage_error(
			"new", "--stack goes with --samples; a project builds with any stack");

	const char *samples = wants_samples ? find_samples(stack) : NULL;
	const char *folder = make_empty_folder(argv[optind]);
	int status = samples ? copy_samples(samples, folder) : write_project(folder);

	if (status == DOCTOR_EXIT_OK)
		printf("Made %s. Next:\n  cd %s && %s\n", doctor_printable(folder),
		       doctor_shell_word(folder), samples ? "make -k" : "make run");
	return status;
}
