/*
 * These tests load cudart, cuBLAS and cuDNN by soname and check a result of each. Their handles end
 * with the worker's context.
 */
#include <dlfcn.h>
#include <string.h>

#include "builder/doctor/base/version.h"
#include "builder/doctor/gputest/errors.h"
#include "builder/doctor/gputest/matrices.h"
#include "builder/doctor/gputest/stack.h"
#include "builder/doctor/gputest/tests.h"
#include "builder/doctor/kernels/reference.h"

#define SUSPECT_THE_STACK                                                                          \
	"The stack may be older than the GPU or newer than the driver; 'gpu-doctor check' says "   \
	"which."

typedef void *Handle;

static int version_of_runtime(GputestJob *job, void *library)
{
	int (*get_version)(int *) = dlsym(library, "cudaRuntimeGetVersion");
	int version = 0;

	gputest_step(job, "cudaRuntimeGetVersion");
	if (!get_version || get_version(&version) != 0)
		return 0;
	return version;
}

int gputest_runtime_version(GputestJob *job)
{
	if (!job->settings->stack_folder)
		return 0;

	DoctorStrings sonames = gputest_stack_sonames(job->settings->stack_folder, "cudart");

	if (!sonames.count)
		return 0;
	gputest_step(job, "loading libcudart");

	void *library = dlopen(sonames.items[0], RTLD_NOW);

	if (!library)
		return 0;
	return version_of_runtime(job, library);
}

/* `describe` names the library's function that turns a status into words. */
static const char *status_text(void *library, const char *describe, int status)
{
	const char *(*function)(int) = dlsym(library, describe);

	return function ? function(status) : "unknown";
}

static void require_cudart(GputestJob *job, void *library, int status)
{
	enum {
		INSUFFICIENT_DRIVER = 35,
		FIRST_WITH_DRIVER_CODES = 10010
	};

	if (status == 0)
		return;

	const char *step = doctor_format("%s", job->step);
	bool has_driver_code = status == INSUFFICIENT_DRIVER ||
			       version_of_runtime(job, library) >= FIRST_WITH_DRIVER_CODES;

	gputest_fail(job,
		     has_driver_code ? gputest_explain_error(status).remedy : SUSPECT_THE_STACK,
		     "%s: %s (CUDA error %d)", step,
		     status_text(library, "cudaGetErrorString", status), status);
}

#define CUDART(...) require_cudart(job, library, GPUTEST_CALL(job, library, __VA_ARGS__))

void gputest_cudart(GputestJob *job)
{
	enum {
		SIZE = 1 << 20,
		MARK = 0x5a,
		TO_DEVICE = 1,
		TO_HOST = 2
	};
	void *library = gputest_open_library(job), *buffer = NULL;
	const char *version = gputest_cuda_version_text(version_of_runtime(job, library));
	unsigned char *sent = doctor_alloc(SIZE), *received = doctor_alloc(SIZE);

	for (int i = 0; i < SIZE; i++)
		sent[i] = i % 251;
	CUDART(cudaSetDevice, (int), job->device);
	CUDART(cudaMalloc, (void **, size_t), &buffer, SIZE);
	CUDART(cudaMemcpy, (void *, void *, size_t, int), buffer, sent, SIZE, TO_DEVICE);
	CUDART(cudaMemset, (void *, int, size_t), buffer, MARK, SIZE / 2);
	CUDART(cudaMemcpy, (void *, void *, size_t, int), received, buffer, SIZE, TO_HOST);
	memset(sent, MARK, SIZE / 2);
	if (memcmp(sent, received, SIZE) != 0)
		gputest_fail(job, SUSPECT_THE_STACK,
			     "memory set and copied through %s came back wrong", job->soname);
	/* CUDA 4.0 renamed the call that gives the GPU back. */
	if (dlsym(library, "cudaDeviceReset"))
		CUDART(cudaDeviceReset, (void));
	else
		CUDART(cudaThreadExit, (void));
	gputest_pass_library(job, dlsym(library, "cudaMalloc"), version ? version : "before 2.2",
			     "allocates, sets and copies");
}

static void require_cublas(GputestJob *job, int status)
{
	static const char *const causes[] = {
		[1] = "it cannot start the CUDA runtime", [3] = "the GPU is out of memory",
		[8] = "it has no code for this GPU",	  [11] = "it cannot reach the GPU's memory",
		[13] = "its kernel did not run",	  [14] = "an internal error",
		[15] = "not supported on this GPU",
	};
	const char *cause = (size_t)status < DOCTOR_COUNT(causes) ? causes[status] : NULL;

	if (status != 0)
		gputest_fail(job,
			     status == 3 ? gputest_explain_error(CUDA_ERROR_OUT_OF_MEMORY).remedy
					 : SUSPECT_THE_STACK,
			     "%s: %s (cuBLAS status %d)", job->step,
			     cause ? cause : "the call failed", status);
}

#define CUBLAS(...) require_cublas(job, GPUTEST_CALL(job, library, __VA_ARGS__))

/*
 * Formats the version number of cuBLAS or cuDNN. Both went from four digits to five or six at some
 * major version, which is what `wide` says.
 */
static const char *version_text(size_t number, bool wide)
{
	size_t major = wide ? 10000 : 1000;

	return doctor_format("%zu.%zu.%zu", number / major, number % major / 100, number % 100);
}

void gputest_cublas(GputestJob *job)
{
	void *library = gputest_open_library(job);
	GputestProduct product = gputest_product_prepare(job);
	float one = 1, zero = 0;
	Handle handle = NULL;
	int version = 0;

	CUBLAS(cublasCreate_v2, (Handle *), &handle);
	CUBLAS(cublasGetVersion_v2, (Handle, int *), handle, &version);
	/* cuBLAS is column-major, so the factors change places. */
	CUBLAS(cublasSgemm_v2,
	       (Handle, int, int, int, int, int, float *, CudaPointer, int, CudaPointer, int,
		float *, CudaPointer, int),
	       handle, 0, 0, product.columns, product.rows, product.depth, &one, product.right,
	       product.columns, product.left, product.depth, &zero, product.product,
	       product.columns);

	const char *work = gputest_product_check(job, &product, SUSPECT_THE_STACK);

	CUBLAS(cublasDestroy_v2, (Handle), handle);
	/* Up to 10.0 the number is the toolkit's. */
	gputest_pass_library(job, dlsym(library, "cublasCreate_v2"),
			     version <= 10000 ? gputest_cuda_version_text(version)
					      : version_text(version, version >= 100000),
			     work);
}

enum {
	IMAGES = 2,
	CHANNELS = 3,
	HEIGHT = 20,
	WIDTH = 28,
	FILTERS = 8,
	SIDE = 3,
	PADDING = 1
};

typedef struct {
	float input[IMAGES][CHANNELS][HEIGHT][WIDTH];
	float filters[FILTERS][CHANNELS][SIDE][SIDE];
	float output[IMAGES][FILTERS][HEIGHT][WIDTH];
} Convolution;

static float correlate(const Convolution *data, int image, int filter, int row, int column)
{
	float sum = 0;

	for (int tap = 0; tap < CHANNELS * SIDE * SIDE; tap++) {
		int channel = tap / (SIDE * SIDE), down = tap / SIDE % SIDE, across = tap % SIDE;
		int y = row + down - PADDING, x = column + across - PADDING;

		if (y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH)
			sum += data->input[image][channel][y][x] *
			       data->filters[filter][channel][down][across];
	}
	return sum;
}

static Convolution *convolve_on_cpu(void)
{
	Convolution *data = doctor_alloc(sizeof(*data));

	reference_small_integers((float *)data->input, sizeof(data->input) / sizeof(float), 4);
	reference_small_integers((float *)data->filters, sizeof(data->filters) / sizeof(float), 5);
	for (int plane = 0; plane < IMAGES * FILTERS; plane++)
		for (int row = 0; row < HEIGHT; row++)
			for (int column = 0; column < WIDTH; column++)
				data->output[plane / FILTERS][plane % FILTERS][row][column] =
					correlate(data, plane / FILTERS, plane % FILTERS, row,
						  column);
	return data;
}

static void require_cudnn(GputestJob *job, void *library, int status)
{
	if (status != 0)
		gputest_fail(job,
			     "This cuDNN may be built for another CUDA or not support this GPU; "
			     "'gpu-doctor check' says which.",
			     "%s: %s (cuDNN status %d)", job->step,
			     status_text(library, "cudnnGetErrorString", status), status);
}

#define CUDNN(...) require_cudnn(job, library, GPUTEST_CALL(job, library, __VA_ARGS__))

enum {
	CUDNN_NCHW = 0,
	CUDNN_FLOAT = 0,
	CUDNN_CROSS_CORRELATION = 1,
	CUDNN_IMPLICIT_GEMM = 0
};

static Handle describe_images(GputestJob *job, void *library, int channels)
{
	Handle tensor = NULL;

	CUDNN(cudnnCreateTensorDescriptor, (Handle *), &tensor);
	CUDNN(cudnnSetTensor4dDescriptor, (Handle, int, int, int, int, int, int), tensor,
	      CUDNN_NCHW, CUDNN_FLOAT, IMAGES, channels, HEIGHT, WIDTH);
	return tensor;
}

static void convolve_on_gpu(GputestJob *job, void *library, Handle handle, const Convolution *data)
{
	size_t count = sizeof(data->output) / sizeof(float), workspace_size = 0;
	CudaPointer input = gputest_upload(job, data->input, sizeof(data->input));
	CudaPointer filters = gputest_upload(job, data->filters, sizeof(data->filters));
	CudaPointer output = gputest_allocate_output(job, count);
	Handle input_shape = describe_images(job, library, CHANNELS), filter_shape = NULL;
	Handle output_shape = describe_images(job, library, FILTERS), convolution = NULL;
	float one = 1, zero = 0;

	CUDNN(cudnnCreateFilterDescriptor, (Handle *), &filter_shape);
	CUDNN(cudnnSetFilter4dDescriptor, (Handle, int, int, int, int, int, int), filter_shape,
	      CUDNN_FLOAT, CUDNN_NCHW, FILTERS, CHANNELS, SIDE, SIDE);
	CUDNN(cudnnCreateConvolutionDescriptor, (Handle *), &convolution);
	/* cuDNN 5 lacks the last parameter, and the calling convention lets it ignore one. */
	CUDNN(cudnnSetConvolution2dDescriptor, (Handle, int, int, int, int, int, int, int, int),
	      convolution, PADDING, PADDING, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_FLOAT);
	CUDNN(cudnnGetConvolutionForwardWorkspaceSize,
	      (Handle, Handle, Handle, Handle, Handle, int, size_t *), handle, input_shape,
	      filter_shape, convolution, output_shape, CUDNN_IMPLICIT_GEMM, &workspace_size);

	CudaPointer workspace = workspace_size ? gputest_allocate(job, workspace_size) : 0;

	CUDNN(cudnnConvolutionForward,
	      (Handle, float *, Handle, CudaPointer, Handle, CudaPointer, Handle, int, CudaPointer,
	       size_t, float *, Handle, CudaPointer),
	      handle, &one, input_shape, input, filter_shape, filters, convolution,
	      CUDNN_IMPLICIT_GEMM, workspace, workspace_size, &zero, output_shape, output);
	gputest_expect_output(job, output, (const float *)data->output, count, SUSPECT_THE_STACK);
}

void gputest_cudnn(GputestJob *job)
{
	const char *major = doctor_after(job->soname, "libcudnn.so.");

	/* cuDNN 2 and 3 have the sonames 6.5 and 7.0, after their toolkits. */
	if (strchr(major, '.') || doctor_version_compare(major, "5") < 0)
		gputest_skip(job, NULL, "%s is older than cuDNN 5, the first that this test knows",
			     job->soname);

	void *library = gputest_open_library(job);
	size_t (*get_version)(void) = gputest_library_call(job, library, "cudnnGetVersion");
	size_t version = get_version();
	Handle handle = NULL;

	CUDNN(cudnnCreate, (Handle *), &handle);
	convolve_on_gpu(job, library, handle, convolve_on_cpu());
	CUDNN(cudnnDestroy, (Handle), handle);
	gputest_pass_library(job, get_version, version_text(version, version >= 90000),
			     "a convolution equals the CPU's");
}
