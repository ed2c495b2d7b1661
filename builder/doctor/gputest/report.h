/* This module prints a run's results, as text and as JSON. */
#pragma once

#include "builder/doctor/gputest/plan.h"

/* A run has failed if any job failed, else passed if any passed, and else was skipped. */
GputestResult gputest_overall_result(GputestJobs jobs);
/* Returns one line with the counts and the first failure. */
const char *gputest_summary(GputestJobs jobs);

void gputest_print_heading(const GputestSettings *settings);
/*
 * These print one job, after its GPU's name if `previous` is NULL or ran on another GPU. The long
 * form adds the job's facts.
 */
void gputest_print_job(const GputestJob *job, const GputestJob *previous);
void gputest_print_job_long(const GputestJob *job, const GputestJob *previous);
void gputest_print_summary(GputestJobs jobs);

void gputest_print_json(const GputestSettings *settings, GputestJobs jobs);
