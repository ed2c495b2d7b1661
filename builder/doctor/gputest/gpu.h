/*
 * This module loads libcuda and manages contexts, memory and kernels. Only workers call into the
 * driver: the parent never loads NVIDIA's code. Any error ends the job.
 */
#pragma once

#include "builder/doctor/gputest/driver-api.h"
#include "builder/doctor/gputest/job.h"

#define CUDA_MEMBER(name, suffix, parameters) int(*name) parameters; /* NOLINT */

typedef struct {
	CUDA_BASIC_CALLS(CUDA_MEMBER)
	CUDA_LATER_CALLS(CUDA_MEMBER)
} CudaDriver;

/* The driver's entry points, which gputest_start_driver() fills in once for each process. */
extern CudaDriver gputest_cuda;

/* Makes a driver call. CUDA_TRY gives its error code, and CUDA fails the job on an error. */
#define CUDA_TRY(job, call, ...) (gputest_step(job, #call), gputest_cuda.call(__VA_ARGS__))
#define CUDA(job, call, ...) gputest_require(job, CUDA_TRY(job, call, __VA_ARGS__))

/* Fails the job with the cause and remedy of `error` from its last step, unless that is 0. */
void gputest_require(GputestJob *job, int error);

/* Loads and starts the driver, once. Skips the job when there is no driver or no GPU. */
void gputest_start_driver(GputestJob *job);
/* This test lists the driver's version and the GPUs in the settings' `machine`. */
extern const GputestTest gputest_probe;

/* Returns the driver's handle for the GPU with that index. */
int gputest_device_handle(GputestJob *job, int device);
/* Directs the calls that follow to `device`, and returns its context. */
void *gputest_use_device(GputestJob *job, int device);
/* Frees what the last job allocated, and closes every context but that of `kept_device`. */
void gputest_release_resources(GputestJob *job, int kept_device);

size_t gputest_free_memory(GputestJob *job);
/*
 * These allocate memory that lasts until the job ends, on the GPU in use or pinned on the host. The
 * `try` form returns 0 when none is left.
 */
CudaPointer gputest_try_allocate(GputestJob *job, size_t size);
CudaPointer gputest_allocate(GputestJob *job, size_t size);
CudaPointer gputest_upload(GputestJob *job, const void *data, size_t size);
void *gputest_allocate_pinned(GputestJob *job, size_t size);

/* Has the driver compile `ptx` for the GPU in use, and returns the kernel called `name`. */
void *gputest_load_kernel(GputestJob *job, const char *ptx, const char *name);

typedef struct {
	unsigned x, y;
} GputestExtent;

/* Starts a kernel without waiting for it. The last arguments are pointers to the kernel's own. */
#define GPUTEST_LAUNCH(job, kernel, grid, block, ...)                                              \
	CUDA(job, cuLaunchKernel, kernel, (grid).x, (grid).y, 1, (block).x, (block).y, 1, 0, NULL, \
	     (void *[]){ __VA_ARGS__ }, NULL)

/* Returns "12.2" for 12020, and NULL for 0. */
const char *gputest_cuda_version_text(int version);
