/*
 * This header declares the part of NVIDIA's driver API that the tests use. Every call returns 0 or
 * an error code.
 */
#pragma once

#include <stddef.h>

typedef unsigned long long CudaPointer;

/* Each row is CALL(name, suffix of the symbol, parameters). Every driver with CUDA has these. */
#define CUDA_BASIC_CALLS(CALL)                                                                     \
	CALL(cuInit, , (unsigned flags))                                                           \
	CALL(cuDeviceGetCount, , (int *count))                                                     \
	CALL(cuDeviceGet, , (int *device, int index))                                              \
	CALL(cuDeviceGetName, , (char *name, int size, int device))                                \
	CALL(cuDeviceComputeCapability, , (int *major, int *minor, int device))                    \
	CALL(cuDeviceGetAttribute, , (int *value, int attribute, int device))

/* Drivers from CUDA 4.0 on have these. */
#define CUDA_LATER_CALLS(CALL)                                                                     \
	CALL(cuDriverGetVersion, , (int *version))                                                 \
	CALL(cuDeviceTotalMem, _v2, (size_t * bytes, int device))                                  \
	CALL(cuDeviceCanAccessPeer, , (int *can, int device, int peer))                            \
	CALL(cuCtxCreate, _v2, (void **context, unsigned flags, int device))                       \
	CALL(cuCtxDestroy, _v2, (void *context))                                                   \
	CALL(cuCtxSetCurrent, , (void *context))                                                   \
	CALL(cuCtxSynchronize, , (void))                                                           \
	CALL(cuCtxEnablePeerAccess, , (void *peer, unsigned flags))                                \
	CALL(cuMemGetInfo, _v2, (size_t * available, size_t * total))                              \
	CALL(cuMemAlloc, _v2, (CudaPointer * pointer, size_t size))                                \
	CALL(cuMemFree, _v2, (CudaPointer pointer))                                                \
	CALL(cuMemHostAlloc, , (void **pointer, size_t size, unsigned flags))                      \
	CALL(cuMemFreeHost, , (void *pointer))                                                     \
	CALL(cuMemsetD8, _v2, (CudaPointer to, unsigned char value, size_t size))                  \
	CALL(cuMemcpyHtoD, _v2, (CudaPointer to, const void *from, size_t size))                   \
	CALL(cuMemcpyDtoH, _v2, (void *to, CudaPointer from, size_t size))                         \
	CALL(cuMemcpyDtoD, _v2, (CudaPointer to, CudaPointer from, size_t size))                   \
	CALL(cuMemcpyPeer, ,                                                                       \
	     (CudaPointer to, void *to_context, CudaPointer from, void *from_context,              \
	      size_t size))                                                                        \
	CALL(cuModuleLoadData, , (void **module, const void *image))                               \
	CALL(cuModuleGetFunction, , (void **function, void *module, const char *name))             \
	CALL(cuLaunchKernel, ,                                                                     \
	     (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
	      unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,             \
	      void **arguments, void **extra))

enum {
	CUDA_ERROR_OUT_OF_MEMORY = 2,
	CUDA_ERROR_NO_DEVICE = 100,
	CUDA_HOST_ALLOC_PORTABLE = 1,
	CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
	CUDA_ATTRIBUTE_PCI_BUS = 33,
	CUDA_ATTRIBUTE_PCI_DEVICE = 34,
	CUDA_ATTRIBUTE_PCI_DOMAIN = 50,
};
