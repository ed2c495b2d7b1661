/* This module lists the tests, and turns the chosen ones into the jobs of a run. */
#pragma once

#include "builder/doctor/gputest/job.h"

typedef struct {
	/* The array is in memory that the workers share. */
	GputestJob *items;
	size_t count;
} GputestJobs;

extern const GputestTest gputest_benchmark_test, gputest_burn_test;

/* Returns the names of the tests of the default run, in order. */
DoctorStrings gputest_test_names(void);

/* Plans the named tests on each chosen GPU. A job that cannot run here is already skipped. */
GputestJobs gputest_plan_tests(const GputestSettings *settings, DoctorStrings names);
/* Plans one test on each chosen GPU, or with `across` as one job that spans them. */
GputestJobs gputest_plan_single(const GputestSettings *settings, const GputestTest *test,
				bool across);
