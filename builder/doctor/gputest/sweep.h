/* This module tests GPU memory by writing patterns over it and reading them back. */
#pragma once

#include "builder/doctor/gputest/gpu.h"

typedef struct {
	/* The two kernels. */
	void *fill, *check;
	DOCTOR_ARRAY(CudaPointer) chunks;
	unsigned chunk_words, blocks;
	/* One counter of wrong words for each thread, and the host's copy of them. */
	CudaPointer wrong;
	unsigned *counts;
} GputestSweep;

/* Allocates up to `bytes` of the job's GPU, and proves that the check sees a planted fault. */
GputestSweep gputest_sweep_new(GputestJob *job, size_t bytes);
size_t gputest_sweep_mebibytes(const GputestSweep *sweep);
/*
 * Writes and checks one pattern, and fails the job on a wrong word. Successive numbers give
 * different patterns.
 */
void gputest_sweep_run(GputestJob *job, GputestSweep *sweep, unsigned number);
