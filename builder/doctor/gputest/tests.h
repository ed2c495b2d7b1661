/* This header declares the function of each test. plan.c has their names and needs. */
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

/* Returns the version of the stack's runtime in CUDA's encoding, or 0 if none loads. */
int gputest_runtime_version(GputestJob *job);
