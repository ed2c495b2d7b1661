/* This is the fake libcuda.so.1. It is stricter about contexts and bounds than the real one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "builder/doctor/gputest/driver-api.h"
#include "tests/helpers/fake-cuda/fake.h"

/* These declarations make the compiler check the definitions below against driver-api.h. */
#define DECLARE(name, suffix, parameters) int name##suffix parameters;
CUDA_BASIC_CALLS(DECLARE)
CUDA_LATER_CALLS(DECLARE)

enum {
	INVALID_VALUE = 1,
	INVALID_DEVICE = 101,
	INVALID_CONTEXT = 201,
	NOT_FOUND = 500
};
enum {
	MEMORY = 6 << 20,
	PAGE = 4096
};

typedef struct {
	int device;
	bool open;
	size_t used;
} Context;

static Context *current;

static int setting(const char *name, int usual)
{
	const char *text = getenv(name);

	return text ? (int)strtol(text, NULL, 10) : usual;
}

int fake_fault(const char *place)
{
	static int visits;
	const char *fault = getenv("FAKE_CUDA_FAULT");
	int device = current ? current->device : -1;
	size_t length = strlen(place);

	if (!fault || strncmp(fault, place, length) != 0 || fault[length] != ' ' ||
	    setting("FAKE_CUDA_FAULT_DEVICE", device) != device ||
	    visits++ < setting("FAKE_CUDA_FAULT_AFTER", 0))
		return 0;
	fault += length + 1;
	while (strcmp(fault, "hang") == 0)
		pause();
	if (strcmp(fault, "crash") == 0) {
		signal(SIGSEGV, SIG_DFL);
		raise(SIGSEGV);
	}
	if (strcmp(fault, "quit") == 0)
		_exit(0);
	if (strcmp(fault, "chatter") == 0)
		dprintf(STDOUT_FILENO, "a message from the library\n");
	if (strcmp(fault, "wrong") == 0)
		return FAKE_WRONG;
	return strcmp(fault, "idle") == 0 ? FAKE_IDLE : (int)strtol(fault, NULL, 10);
}

int cuInit(unsigned flags)
{
	FAKE_ENTER("cuInit");
	if (flags)
		return INVALID_VALUE;
	return setting("FAKE_CUDA_DEVICES", 1) ? 0 : CUDA_ERROR_NO_DEVICE;
}

int cuDeviceGetCount(int *count)
{
	*count = setting("FAKE_CUDA_DEVICES", 1);
	return 0;
}

/* Handles differ from indexes, so that mixing them up shows. */
#define FIRST_HANDLE 100

int cuDeviceGet(int *device, int index)
{
	*device = FIRST_HANDLE + index;
	return index >= 0 && index < setting("FAKE_CUDA_DEVICES", 1) ? 0 : INVALID_DEVICE;
}

int cuDeviceGetName(char *name, int size, int device)
{
	snprintf(name, size, "Fake GPU %c", 'A' + device - FIRST_HANDLE);
	return 0;
}

int cuDeviceComputeCapability(int *major, int *minor, int device)
{
	*major = setting("FAKE_CUDA_CAPABILITY", 61) / 10;
	*minor = setting("FAKE_CUDA_CAPABILITY", 61) % 10;
	return device < FIRST_HANDLE ? INVALID_DEVICE : 0;
}

/* Most attributes have their own number as their value. Those of later drivers are unknown. */
int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	enum {
		ECC = 32,
		COMPUTE_MODE = 20,
		LAST_KNOWN = 91
	};

	*value = attribute;
	if (attribute == CUDA_ATTRIBUTE_MULTIPROCESSORS || attribute == ECC)
		*value = 1;
	if (attribute == CUDA_ATTRIBUTE_PCI_BUS)
		*value = 1 + device - FIRST_HANDLE;
	if (attribute == CUDA_ATTRIBUTE_PCI_DEVICE || attribute == CUDA_ATTRIBUTE_PCI_DOMAIN ||
	    attribute == COMPUTE_MODE)
		*value = 0;
	return attribute > LAST_KNOWN ? INVALID_VALUE : 0;
}

#ifndef BASIC_CALLS_ONLY

typedef struct {
	const Context *owner;
	CudaPointer start;
	size_t size;
} Allocation;

static Context contexts[256];
static Allocation allocations[4096];
static size_t context_count, allocation_count;

#define ENTER_CONTEXT(place)                                                                       \
	if (!current || !current->open)                                                            \
		return INVALID_CONTEXT;                                                            \
	FAKE_ENTER(place)

int fake_open_contexts(void)
{
	int count = 0;

	for (size_t i = 0; i < context_count; i++)
		count += contexts[i].open;
	return count;
}

static Allocation *holder(const Context *owner, CudaPointer start, size_t size)
{
	for (Allocation *each = allocations; each != allocations + allocation_count; each++)
		if (each->owner == owner && start >= each->start &&
		    start + size <= each->start + each->size)
			return each;
	return NULL;
}

int cuDriverGetVersion(int *version)
{
	*version = setting("FAKE_CUDA_VERSION", 8000);
	return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
	*bytes = MEMORY;
	return device < FIRST_HANDLE ? INVALID_DEVICE : 0;
}

/* Only the first two GPUs are linked. */
int cuDeviceCanAccessPeer(int *can, int device, int peer)
{
	*can = device + peer == 2 * FIRST_HANDLE + 1;
	return 0;
}

int cuCtxCreate_v2(void **context, unsigned flags, int device)
{
	current = &contexts[context_count++];
	*current = (Context){ .device = device - FIRST_HANDLE, .open = true };
	*context = current;
	FAKE_ENTER("cuCtxCreate");
	return flags || device < FIRST_HANDLE ? INVALID_VALUE : 0;
}

int cuCtxDestroy_v2(void *context)
{
	((Context *)context)->open = false;
	return 0;
}

int cuCtxSetCurrent(void *context)
{
	current = context;
	return 0;
}

int cuCtxSynchronize(void)
{
	ENTER_CONTEXT("cuCtxSynchronize");
	return 0;
}

int cuCtxEnablePeerAccess(void *peer, unsigned flags)
{
	ENTER_CONTEXT("cuCtxEnablePeerAccess");
	return flags || peer == current ? INVALID_VALUE : 0;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
	ENTER_CONTEXT("cuMemGetInfo");
	*available = MEMORY - current->used;
	*total = MEMORY;
	return 0;
}

/*
 * The memory is filled with rubbish and ends at a page that faults, which catches a kernel that
 * overruns.
 */
int cuMemAlloc_v2(CudaPointer *pointer, size_t size)
{
	ENTER_CONTEXT("cuMemAlloc");
	if (size == 0 || size > MEMORY - current->used)
		return size ? CUDA_ERROR_OUT_OF_MEMORY : INVALID_VALUE;

	size_t mapped = (size + PAGE - 1) / PAGE * PAGE;
	char *pages = mmap(NULL, mapped + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	mprotect(pages + mapped, PAGE, PROT_NONE);
	memset(pages, 0x7b, mapped);
	*pointer = (CudaPointer)(pages + mapped - size);
	allocations[allocation_count++] = (Allocation){ current, *pointer, size };
	current->used += size;
	return 0;
}

int cuMemFree_v2(CudaPointer pointer)
{
	ENTER_CONTEXT("cuMemFree");

	Allocation *allocation = holder(current, pointer, 1);

	if (!allocation)
		return INVALID_VALUE;
	current->used -= allocation->size;
	allocation->owner = NULL;
	return 0;
}

int cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
	ENTER_CONTEXT("cuMemHostAlloc");
	*pointer = malloc(size);
	return flags == CUDA_HOST_ALLOC_PORTABLE ? 0 : INVALID_VALUE;
}

int cuMemFreeHost(void *pointer)
{
	ENTER_CONTEXT("cuMemFreeHost");
	free(pointer);
	return 0;
}

int cuMemsetD8_v2(CudaPointer to, unsigned char value, size_t size)
{
	ENTER_CONTEXT("cuMemsetD8");
	if (!holder(current, to, size))
		return INVALID_VALUE;
	memset((void *)to, value, size);
	return 0;
}

static int copy(const char *place, bool in_bounds, CudaPointer to, CudaPointer from, size_t size)
{
	ENTER_CONTEXT(place);
	if (!in_bounds)
		return INVALID_VALUE;
	if (fault != FAKE_IDLE)
		memcpy((void *)to, (const void *)from, size);
	if (fault == FAKE_WRONG)
		((char *)to)[size / 2] += 1;
	return 0;
}

int cuMemcpyHtoD_v2(CudaPointer to, const void *from, size_t size)
{
	return copy("cuMemcpyHtoD", holder(current, to, size), to, (CudaPointer)from, size);
}

int cuMemcpyDtoH_v2(void *to, CudaPointer from, size_t size)
{
	return copy("cuMemcpyDtoH", holder(current, from, size), (CudaPointer)to, from, size);
}

int cuMemcpyDtoD_v2(CudaPointer to, CudaPointer from, size_t size)
{
	return copy("cuMemcpyDtoD", holder(current, to, size) && holder(current, from, size), to,
		    from, size);
}

int cuMemcpyPeer(CudaPointer to, void *to_context, CudaPointer from, void *from_context,
		 size_t size)
{
	return copy("cuMemcpyPeer",
		    holder(to_context, to, size) && holder(from_context, from, size), to, from,
		    size);
}

int cuModuleLoadData(void **module, const void *image)
{
	enum {
		INVALID_PTX = 218
	};

	ENTER_CONTEXT("cuModuleLoadData");
	*module = (void *)image;
	return strstr(image, ".version 3.2\n.target sm_20\n") ? 0 : INVALID_PTX;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
	char entry[128];

	ENTER_CONTEXT("cuModuleGetFunction");
	snprintf(entry, sizeof(entry), ".entry %s(", name);
	*function = (void *)fake_find_kernel(name);
	return *function && strstr(module, entry) ? 0 : NOT_FOUND;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
		   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
		   void *stream, void **arguments, void **extra)
{
	enum {
		FERMI_GRID_LIMIT = 65535
	};
	const FakeKernel *kernel = function;
	unsigned *output = *(unsigned **)arguments[kernel->output];

	ENTER_CONTEXT(kernel->name);
	if (grid_x - 1 >= FERMI_GRID_LIMIT || grid_y - 1 >= FERMI_GRID_LIMIT || grid_z != 1 ||
	    block_z != 1 || shared_bytes || stream || extra ||
	    !holder(current, (CudaPointer)output, 1))
		return INVALID_VALUE;
	if (fault != FAKE_IDLE)
		fake_launch(kernel, (unsigned[]){ grid_x, grid_y },
			    (unsigned[]){ block_x, block_y }, arguments);
	/* This flips the top bit of the fraction of a float. */
	if (fault == FAKE_WRONG)
		*output ^= 1 << 22;
	return 0;
}

#endif
