/*
 * The driver and the GPUs as a worker sees them. Only workers call this: the parent never loads
 * NVIDIA's code. Any error ends the job.
 */
#pragma once

#include "builder/doctor/gputest/driver-api.h"
#include "builder/doctor/gputest/job.h"

#define CUDA_MEMBER(name, suffix, parameters) int(*name) parameters; /* NOLINT */

typedef struct {
	CUDA_BASIC_CALLS(CUDA_MEMBER)
	CUDA_LATER_CALLS(CUDA_MEMBER)
} CudaDriver;

/* A process has one driver. */
extern CudaDriver gputest_cuda;

/* Makes a driver call and gives its error code. */
#define CUDA_TRY(job, call, ...) (gputest_step(job, #call), gputest_cuda.call(__VA_ARGS__))
#define CUDA(job, call, ...) gputest_require(job, CUDA_TRY(job, call, __VA_ARGS__))

/* Fails the job with the cause and remedy of `error` from its last step, unless that is 0. */
void gputest_require(GputestJob *job, int error);

/* Loads and starts the driver, once. Skips the job when there is no driver or no GPU. */
void gputest_start_driver(GputestJob *job);
/* The job that fills in the settings' machine. */
extern const GputestTest gputest_probe;

int gputest_device_handle(GputestJob *job, int device);
/* Directs the calls that follow to `device`, and returns its context. */
void *gputest_use(GputestJob *job, int device);
/* Frees what the last job allocated, and closes every context but that of `kept_device`. */
void gputest_tidy(GputestJob *job, int kept_device);

size_t gputest_free_memory(GputestJob *job);
/* Memory on the GPU in use, until the job ends. The `try` form gives 0 when none is left. */
CudaPointer gputest_try_allocate(GputestJob *job, size_t size);
CudaPointer gputest_allocate(GputestJob *job, size_t size);
CudaPointer gputest_upload(GputestJob *job, const void *data, size_t size);
void *gputest_allocate_pinned(GputestJob *job, size_t size);

void *gputest_load_kernel(GputestJob *job, const char *ptx, const char *name);

typedef struct {
	unsigned x, y;
} GputestExtent;

/* Does not wait. The arguments are pointers to the kernel's. */
#define GPUTEST_LAUNCH(job, kernel, grid, block, ...)                                              \
	CUDA(job, cuLaunchKernel, kernel, (grid).x, (grid).y, 1, (block).x, (block).y, 1, 0, NULL, \
	     (void *[]){ __VA_ARGS__ }, NULL)

/* 12.2 for 12020; NULL for 0. */
const char *gputest_cuda_version_text(int version);
