/* The tests. plan.c lists them. */
#pragma once

#include "builder/doctor/gputest/job.h"

void gputest_query(GputestJob *job);
void gputest_bandwidth(GputestJob *job);
void gputest_peer(GputestJob *job);
void gputest_matmul(GputestJob *job);
void gputest_nbody(GputestJob *job);
void gputest_memory(GputestJob *job);
void gputest_cudart(GputestJob *job);
void gputest_cublas(GputestJob *job);
void gputest_cudnn(GputestJob *job);
void gputest_nvcc(GputestJob *job);
void gputest_benchmark(GputestJob *job);
void gputest_burn(GputestJob *job);

/* The job's stack's runtime, as CUDA counts versions; 0 when it has none that loads. */
int gputest_runtime_version(GputestJob *job);
