/*
 * This module compares GPU output with the CPU's, bit for bit, and sets up the matrix product that
 * the matmul and cublas tests share.
 */
#pragma once

#include "builder/doctor/gputest/gpu.h"

/* The matrices are row-major. All but `expected` are on the GPU. */
typedef struct {
	int rows, columns, depth;
	CudaPointer left, right, product;
	float *expected;
} GputestProduct;

/* Allocates `count` floats, all NaN, so that an element that is never written is wrong. */
CudaPointer gputest_allocate_output(GputestJob *job, size_t count);
/* Waits for the GPU, and fails the job with `remedy` unless `output` equals `expected`. */
void gputest_expect_output(GputestJob *job, CudaPointer output, const float *expected, size_t count,
			   const char *remedy);

/* Uploads the two factors, and computes the expected product on the CPU. */
GputestProduct gputest_product_prepare(GputestJob *job);
/* Fails the job on a wrong product. Otherwise returns a description of the work. */
const char *gputest_product_check(GputestJob *job, const GputestProduct *product,
				  const char *remedy);
