/*
 * This module runs jobs in worker processes, so that a hang or a crash in NVIDIA's code only fails
 * a test.
 */
#pragma once

#include "builder/doctor/gputest/job.h"

/* Returns zeroed memory that workers share with their parent. Ends the program on failure. */
void *gputest_allocate_shared(size_t size) __attribute__((returns_nonnull));

/*
 * Gives each pending job of the shared array a result, and calls `done` for every job in order.
 * With `together` they all run at once.
 */
void gputest_run_jobs(GputestJob *jobs, size_t count, bool together,
		      void (*done)(const GputestJob *job, const GputestJob *previous));
