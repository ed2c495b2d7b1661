/*
 * A stand-in for NVIDIA's driver that runs the real kernel sources on the CPU. The environment
 * shapes it:
 *
 *   FAKE_CUDA_DEVICES       how many GPUs (1)
 *   FAKE_CUDA_CAPABILITY    their compute capability times ten (61)
 *   FAKE_CUDA_VERSION       the driver's CUDA version (8000)
 *   FAKE_CUDA_FAULT         "PLACE WHAT": a call or a kernel, and an error code, "hang", "crash",
 *                           "quit", "chatter" (print), "wrong" (spoil its output) or "idle" (do
 * nothing) FAKE_CUDA_FAULT_DEVICE  the only GPU that has the fault FAKE_CUDA_FAULT_AFTER   how many
 * times the place works first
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

/* Acts out the fault if `place` has it. Returns 0, an error code or one of the above. */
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
	/* Which argument points at its output. */
	int output;
} FakeKernel;

const FakeKernel *fake_find_kernel(const char *name);
void fake_launch(const FakeKernel *kernel, const unsigned grid[2], const unsigned block[2],
		 void **arguments);

#ifdef __cplusplus
}
#endif
