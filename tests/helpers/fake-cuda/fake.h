/*
 * This is a stand-in for NVIDIA's driver, which runs the real kernel sources on the CPU. These
 * environment variables set it up:
 *
 * - FAKE_CUDA_DEVICES is the number of GPUs (1).
 * - FAKE_CUDA_CAPABILITY is their compute capability times ten (61).
 * - FAKE_CUDA_VERSION is the driver's CUDA version (8000).
 * - FAKE_CUDA_FAULT is "PLACE WHAT". PLACE is a call or a kernel. WHAT is an error code, "hang",
 *   "crash", "quit", "chatter" (print), "wrong" (spoil the output) or "idle" (do nothing).
 * - FAKE_CUDA_FAULT_DEVICE is the only GPU that has the fault.
 * - FAKE_CUDA_FAULT_AFTER is the number of times that the place works first.
 */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
	FAKE_WRONG = -1,
	FAKE_IDLE = -2
};

/* Simulates the fault if `place` has it. Returns 0, an error code, FAKE_WRONG or FAKE_IDLE. */
int fake_fault(const char *place);
/* Returns the fault's error code from the calling function, and declares `fault`. */
#define FAKE_ENTER(place)                                                                          \
	int fault = fake_fault(place);                                                             \
	if (fault > 0)                                                                             \
	return fault

int fake_open_contexts(void);

typedef struct {
	const char *name;
	void (*run)(void **arguments);
	/* The index of the argument that points at the kernel's output. */
	int output;
} FakeKernel;

const FakeKernel *fake_find_kernel(const char *name);
/* Runs every thread of the grid, and returns when all have finished. */
void fake_launch(const FakeKernel *kernel, const unsigned grid[2], const unsigned block[2],
		 void **arguments);

#ifdef __cplusplus
}
#endif
