#include "builder/doctor/gputest/plan.h"

#include <string.h>

#include "builder/doctor/gputest/runner.h"
#include "builder/doctor/gputest/stack.h"
#include "builder/doctor/gputest/tests.h"

/* The built-in kernels are PTX 3.2 for sm_20, which needs at least these. */
#define OLDEST_CAPABILITY_MAJOR 2
#define OLDEST_DRIVER_CUDA 5050

#define NEEDS_KERNELS (GPUTEST_NEEDS_CONTEXT | GPUTEST_NEEDS_PTX)

static const GputestTest tests[] = {
	{ "query", gputest_query, 0, NULL },
	{ "bandwidth", gputest_bandwidth, GPUTEST_NEEDS_CONTEXT, NULL },
	{ "peer", gputest_peer, GPUTEST_NEEDS_CONTEXT | GPUTEST_NEEDS_PEER, NULL },
	{ "matmul", gputest_matmul, NEEDS_KERNELS, NULL },
	{ "nbody", gputest_nbody, NEEDS_KERNELS, NULL },
	{ "memory", gputest_memory, NEEDS_KERNELS, NULL },
	{ "cublas", gputest_cublas, GPUTEST_NEEDS_STACK | GPUTEST_NEEDS_CONTEXT, "cublas" },
	{ "cudnn", gputest_cudnn, GPUTEST_NEEDS_STACK | GPUTEST_NEEDS_CONTEXT, "cudnn" },
	{ "cudart", gputest_cudart, GPUTEST_NEEDS_STACK, "cudart" },
	{ "nvcc", gputest_nvcc, GPUTEST_NEEDS_STACK, NULL },
};

const GputestTest gputest_benchmark_test = { "benchmark", gputest_benchmark, NEEDS_KERNELS, NULL };
const GputestTest gputest_burn_test = { "burn", gputest_burn, NEEDS_KERNELS, NULL };

typedef struct {
	const GputestTest *test;
	int device;
	const char *soname;
} JobSpec;

typedef DOCTOR_ARRAY(JobSpec) JobSpecs;

DoctorStrings gputest_test_names(void)
{
	DoctorStrings names = { 0 };

	for (size_t i = 0; i < DOCTOR_COUNT(tests); i++)
		doctor_push(&names, tests[i].name);
	return names;
}

static bool has_gpu_too_old_for_ptx(const GputestJob *job)
{
	doctor_foreach (device, job->settings->devices)
		if ((job->device == *device || job->device == GPUTEST_ALL_DEVICES) &&
		    job->settings->machine->devices[*device].major < OLDEST_CAPABILITY_MAJOR)
			return true;
	return false;
}

/* Returns why the job cannot run, or NULL if it can. */
static const char *reason_to_skip(const GputestJob *job)
{
	const GputestSettings *settings = job->settings;
	unsigned needs = job->test->needs;

	if ((needs & GPUTEST_NEEDS_PEER) && settings->devices.count < 2)
		return "it takes two GPUs";
	if ((needs & GPUTEST_NEEDS_STACK) && !settings->stack_folder)
		return "no CUDA toolkit is installed";
	if (job->test->library && !job->soname)
		return doctor_format("%s has no lib%s", settings->stack_folder, job->test->library);
	if ((needs & GPUTEST_NEEDS_PTX) && has_gpu_too_old_for_ptx(job))
		return "the built-in kernels need compute capability 2.0";
	if ((needs & GPUTEST_NEEDS_PTX) && settings->machine->driver_cuda < OLDEST_DRIVER_CUDA)
		return "the built-in kernels need a driver for CUDA 5.5 or later";
	if ((needs & GPUTEST_NEEDS_CONTEXT) && !settings->machine->driver_has_all_calls)
		return "it needs a driver for CUDA 4.0 or later";
	return NULL;
}

static GputestJobs make_jobs(const GputestSettings *settings, JobSpecs specs)
{
	GputestJobs jobs = { gputest_allocate_shared(specs.count * sizeof(GputestJob)), 0 };

	doctor_foreach (spec, specs) {
		GputestJob *job = &jobs.items[jobs.count++];

		job->settings = settings;
		job->test = spec->test;
		job->device = spec->device;
		job->soname = spec->soname;

		const char *reason = reason_to_skip(job);

		if (reason)
			gputest_conclude(job, GPUTEST_SKIPPED, NULL, reason);
	}
	return jobs;
}

GputestJobs gputest_plan_tests(const GputestSettings *settings, DoctorStrings names)
{
	JobSpecs specs = { 0 };

	doctor_foreach (device, settings->devices) {
		for (const GputestTest *test = tests; test != tests + DOCTOR_COUNT(tests); test++) {
			DoctorStrings sonames = { 0 };

			if (!doctor_has(names, test->name))
				continue;
			if (test->library && settings->stack_folder)
				sonames = gputest_stack_sonames(settings->stack_folder,
								test->library);
			if (sonames.count == 0)
				doctor_push(&specs, { test, *device, NULL });
			doctor_foreach (soname, sonames)
				doctor_push(&specs, { test, *device, *soname });
		}
	}
	return make_jobs(settings, specs);
}

GputestJobs gputest_plan_single(const GputestSettings *settings, const GputestTest *test,
				bool across)
{
	JobSpecs specs = { 0 };

	if (across)
		doctor_push(&specs, { test, GPUTEST_ALL_DEVICES, NULL });
	else
		doctor_foreach (device, settings->devices)
			doctor_push(&specs, { test, *device, NULL });
	return make_jobs(settings, specs);
}
