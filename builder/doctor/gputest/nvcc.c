/*
 * The nvcc test has the stack's compiler build the meta-package's kernel sources, and runs the
 * result.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/gputest/errors.h"
#include "builder/doctor/gputest/stack.h"
#include "builder/doctor/gputest/tests.h"

#define OTHER_TMPDIR "Set TMPDIR to a folder where you may write and run programs."

typedef struct {
	int status;
	const char *output;
} RunResult;

/* Runs a program as the job's `step`, and collects its standard output and standard error. */
DOCTOR_MUST_CHECK static RunResult run_in_scratch(GputestJob *job, const char *step,
						  const char *const *argv)
{
	const char *log = doctor_format("%s/log", job->scratch);
	int file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	int terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	if (file < 0)
		gputest_skip(job, OTHER_TMPDIR, "%s: %s", log, strerror(errno));
	gputest_step(job, step);
	dup2(file, STDOUT_FILENO);
	dup2(file, STDERR_FILENO);

	int status = doctor_run(argv, NULL);

	dup2(terminal, STDOUT_FILENO);
	dup2(terminal, STDERR_FILENO);
	close(terminal);
	close(file);
	return (RunResult){ status, status < 0 ? strerror(-status) : doctor_read("", log) };
}

/* Returns the first line of the output that names an error, or else the last line. */
static const char *error_line(RunResult result)
{
	DoctorStrings lines = doctor_split(result.output, "\n");

	doctor_foreach (line, lines)
		if (strcasestr(*line, "error") || doctor_contains(*line, "fatal"))
			return doctor_trim(*line);
	return lines.count ? doctor_trim(lines.items[lines.count - 1])
			   : doctor_format("exit status %d", result.status);
}

/* Without `target`, nvcc embeds PTX for its default, which any later GPU runs. */
DOCTOR_MUST_CHECK static RunResult compile(GputestJob *job, const char *nvcc, const char *source,
					   const char *program, const char *target)
{
	const char *host_compiler = getenv("CUDAHOSTCXX");
	DoctorStrings argv = { 0 };

	doctor_push(&argv, nvcc);
	if (target)
		doctor_push(&argv, doctor_format("-arch=%s", target));
	if (host_compiler && *host_compiler)
		doctor_push(&argv, doctor_format("-ccbin=%s", host_compiler));
	doctor_push(&argv, "-o");
	doctor_push(&argv, program);
	doctor_push(&argv, source);
	return run_in_scratch(job, "nvcc", argv.items);
}

/* The host's compiler is no part of the stack, and running programs needs none. */
static void skip_without_host_compiler(GputestJob *job, RunResult built)
{
	if (doctor_contains(built.output, "unsupported GNU version"))
		gputest_skip(job,
			     "Install an older g++ ('gpu-doctor check' gives the limit) and log in "
			     "again, or name it in CUDAHOSTCXX.",
			     "the host's gcc is too new for this nvcc");
	if (doctor_contains(built.output, "gcc: No such file") ||
	    doctor_contains(built.output, "gcc: not found") ||
	    doctor_contains(built.output, "cc1plus"))
		gputest_skip(job, "Install g++ (gcc-c++ on rpm systems).",
			     "nvcc finds no C++ compiler on this host");
}

static const char *remedy_for_run(const char *output)
{
	const char *code = doctor_after(output, "CUDA error ");

	return code ? gputest_explain_error((int)strtol(code, NULL, 10)).remedy : GPUTEST_RUN_CHECK;
}

/*
 * Makes the job's scratch folder. nvcc's temporary files go there too, so none outlives a time-out.
 */
static void make_scratch(GputestJob *job)
{
	const char *parent = getenv("TMPDIR");
	char *folder = doctor_format("%s/gpu-doctor-XXXXXX", parent && *parent ? parent : "/tmp");

	if (strlen(folder) >= sizeof(job->scratch) || !mkdtemp(folder))
		gputest_skip(job, OTHER_TMPDIR, "cannot make a folder in %s",
			     doctor_folder_name(folder));
	GPUTEST_SET(job->scratch, folder);
	setenv("TMPDIR", job->scratch, 1);
}

void gputest_nvcc(GputestJob *job)
{
	const GputestSettings *settings = job->settings;
	const GputestDevice *device = &settings->machine->devices[job->device];
	const char *nvcc = doctor_format("%s/bin/nvcc", settings->stack_folder);
	const char *source = doctor_format("%s/selftest.cu", settings->kernels_folder);
	const char *target = doctor_format("sm_%d%d", device->major, device->minor);

	if (access(nvcc, F_OK) != 0)
		gputest_skip(
			job,
			doctor_format("Install %s.",
				      gputest_stack_package(settings->stack_series, "-toolkit")),
			"there is no %s", nvcc);
	if (access(source, R_OK) != 0)
		gputest_skip(job,
			     doctor_format("Install %s, or name their folder with --kernels.",
					   gputest_stack_package(settings->stack_series, "")),
			     "the kernel sources are not in %s", settings->kernels_folder);
	make_scratch(job);

	const char *program = doctor_format("%s/selftest", job->scratch);
	RunResult built = compile(job, nvcc, source, program, target);

	if (built.status != 0 && (doctor_contains(built.output, "gpu architecture") ||
				  doctor_contains(built.output, "gpu-architecture"))) {
		target = NULL;
		built = compile(job, nvcc, source, program, NULL);
	}
	if (built.status != 0) {
		skip_without_host_compiler(job, built);
		gputest_fail(job,
			     doctor_format("See all of its output with: %s -o selftest %s",
					   doctor_shell_word(nvcc), doctor_shell_word(source)),
			     "nvcc failed: %s", error_line(built));
	}

	RunResult ran = run_in_scratch(job, "the program that nvcc built",
				       DOCTOR_ARGV(program, doctor_format("%d", job->device)));

	if (ran.status == -EACCES)
		gputest_skip(job, OTHER_TMPDIR, "programs may not run from %s",
			     doctor_folder_name(job->scratch));
	if (ran.status != 0 || !doctor_contains(ran.output, "Result = PASS"))
		gputest_fail(job, remedy_for_run(ran.output),
			     "the program that nvcc built failed: %s", error_line(ran));
	gputest_note_text(job, "target", target ? target : "default");
	gputest_pass(job, "built the kernels %s; their results equal the CPU's",
		     target ? doctor_format("for %s", target)
			    : "as PTX, since it does not know this GPU");
}
