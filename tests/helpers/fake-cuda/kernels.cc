// This file builds the real kernels for the CPU. A block's threads are coroutines that yield at
// each barrier.
#include <cmath>
#include <cstring>
#include <ucontext.h>
#include <utility>

#include "tests/helpers/fake-cuda/fake.h"

#pragma GCC diagnostic ignored "-Wattributes" // clang has no noipa

struct float4 {
	float x, y, z, w;
};

static struct {
	unsigned x, y;
} threadIdx, blockIdx, gridDim;

static float rsqrtf_on_cpu(float value)
{
	return 1 / std::sqrt(value);
}

static void __syncthreads();

#define __global__
#define __device__
#define __shared__ static
#define rsqrtf rsqrtf_on_cpu
#include "builder/doctor/kernels/selftest.cu" // NOLINT

// The compiler's own setjmp saves three registers, where swapcontext() would make a system call.
// noipa keeps callers from assuming which registers survive a switch.
struct Thread {
	void *resume[5];
	bool created, finished;
	char stack[32768];
};

static Thread threads[1024], *running;
static void *scheduler[5];
static const FakeKernel *launched;
static void **launched_arguments;

[[noreturn, gnu::noipa]] static void jump(void **target)
{
	__builtin_longjmp(target, 1);
}

[[gnu::noipa]] static void __syncthreads()
{
	if (!__builtin_setjmp(running->resume))
		jump(scheduler);
}

static void thread_main()
{
	for (;;) {
		launched->run(launched_arguments);
		running->finished = true;
		__syncthreads();
	}
}

[[gnu::noipa]] static void create_running_thread()
{
	static ucontext_t context;

	running->created = true;
	getcontext(&context);
	context.uc_stack.ss_sp = running->stack;
	context.uc_stack.ss_size = sizeof(running->stack);
	makecontext(&context, thread_main, 0);
	setcontext(&context);
}

[[gnu::noipa]] static void run_to_next_barrier()
{
	if (__builtin_setjmp(scheduler))
		return;
	if (!running->created)
		create_running_thread();
	jump(running->resume);
}

static void run_block(const unsigned block[2])
{
	const unsigned count = block[0] * block[1];

	for (unsigned i = 0; i < count; i++)
		threads[i].finished = false;
	for (unsigned left = count; left > 0;) {
		for (unsigned i = 0; i < count; i++) {
			running = &threads[i];
			if (running->finished)
				continue;
			threadIdx = { i % block[0], i / block[0] };
			run_to_next_barrier();
			left -= running->finished;
		}
	}
}

void fake_launch(const FakeKernel *kernel, const unsigned grid[2], const unsigned block[2],
		 void **arguments)
{
	launched = kernel;
	launched_arguments = arguments;
	gridDim = { grid[0], grid[1] };
	for (blockIdx.y = 0; blockIdx.y < grid[1]; blockIdx.y++)
		for (blockIdx.x = 0; blockIdx.x < grid[0]; blockIdx.x++)
			run_block(block);
}

template <typename... Types, size_t... index>
static void unpack(void (*kernel)(Types...), void **arguments, std::index_sequence<index...>)
{
	kernel(*static_cast<Types *>(arguments[index])...);
}

template <typename... Types> static void call(void (*kernel)(Types...), void **arguments)
{
	unpack(kernel, arguments, std::index_sequence_for<Types...>());
}

template <auto kernel> static void entry(void **arguments)
{
	call(kernel, arguments);
}

const FakeKernel *fake_find_kernel(const char *name)
{
	static const FakeKernel kernels[] = {
		{ "matmul", entry<matmul>, 2 },
		{ "nbody_accelerate", entry<nbody_accelerate>, 1 },
		{ "nbody_advance", entry<nbody_advance>, 0 },
		{ "pattern_fill", entry<pattern_fill>, 0 },
		{ "pattern_check", entry<pattern_check>, 4 },
	};

	for (const FakeKernel &kernel : kernels)
		if (std::strcmp(kernel.name, name) == 0)
			return &kernel;
	return nullptr;
}
