/* This file fakes cudart, cuBLAS and cuDNN at once. The tests copy it to each of their sonames. */
#include <stdlib.h>
#include <string.h>

#include "tests/helpers/fake-cuda/fake.h"

#define UNUSED __attribute__((unused))

int cudaRuntimeGetVersion(int *version)
{
	*version = 8000;
	return 0;
}

const char *cudaGetErrorString(int error)
{
	return error == 35 ? "CUDA driver version is insufficient for CUDA runtime version"
			   : "other";
}

/* It fails while a context is open, as the real one does in exclusive compute mode. */
int cudaSetDevice(int device UNUSED)
{
	FAKE_ENTER("cudaSetDevice");
	return fake_open_contexts() ? 46 : 0;
}

int cudaMalloc(void **pointer, size_t size)
{
	*pointer = calloc(1, size);
	return 0;
}

int cudaMemcpy(void *to, const void *from, size_t size, int kind UNUSED)
{
	memcpy(to, from, size);
	return 0;
}

int cudaMemset(void *to, int value, size_t size)
{
	FAKE_ENTER("cudaMemset");
	memset(to, value + (fault == FAKE_WRONG), size);
	return 0;
}

int cudaDeviceReset(void)
{
	return 0;
}

int cublasCreate_v2(void **handle)
{
	FAKE_ENTER("cublasCreate");
	*handle = handle;
	return fake_open_contexts() ? 0 : 1;
}

int cublasDestroy_v2(void *handle UNUSED)
{
	return 0;
}

int cublasGetVersion_v2(void *handle UNUSED, int *version)
{
	*version = 8000;
	return 0;
}

/* The matrices are column-major, and neither factor may be transposed. */
int cublasSgemm_v2(void *handle UNUSED, int transpose_a, int transpose_b, int m, int n, int k,
		   const float *alpha, const float *a, int lda, const float *b, int ldb,
		   const float *beta, float *c, int ldc)
{
	FAKE_ENTER("cublasSgemm");
	if (transpose_a || transpose_b || *beta != 0)
		return 15;
	for (int column = 0; column < n && fault != FAKE_IDLE; column++) {
		for (int row = 0; row < m; row++) {
			float sum = 0;

			for (int i = 0; i < k; i++)
				sum += a[i * lda + row] * b[column * ldb + i];
			c[column * ldc + row] = *alpha * sum;
		}
	}
	c[0] += fault == FAKE_WRONG;
	return 0;
}

/* One struct serves as the descriptor of a tensor, a filter and a convolution. */
typedef struct {
	int count, channels, height, width, padding;
} Shape;

size_t cudnnGetVersion(void)
{
	return 5105;
}

const char *cudnnGetErrorString(int status)
{
	return status == 6 ? "CUDNN_STATUS_ARCH_MISMATCH" : "other";
}

int cudnnCreate(Shape **handle)
{
	FAKE_ENTER("cudnnCreate");
	*handle = calloc(1, sizeof(Shape));
	return 0;
}

int cudnnCreateTensorDescriptor(Shape **) __attribute__((alias("cudnnCreate")));
int cudnnCreateFilterDescriptor(Shape **) __attribute__((alias("cudnnCreate")));
int cudnnCreateConvolutionDescriptor(Shape **) __attribute__((alias("cudnnCreate")));

int cudnnDestroy(Shape *handle)
{
	free(handle);
	return 0;
}

int cudnnSetTensor4dDescriptor(Shape *shape, int format, int type, int n, int c, int h, int w)
{
	*shape = (Shape){ n, c, h, w, 0 };
	return format || type ? 9 : 0;
}

int cudnnSetFilter4dDescriptor(Shape *, int, int, int, int, int, int)
	__attribute__((alias("cudnnSetTensor4dDescriptor")));

/* This has the signature of cuDNN 5. */
int cudnnSetConvolution2dDescriptor(Shape *shape, int pad_h, int pad_w, int u, int v, int scale_x,
				    int scale_y, int mode)
{
	shape->padding = pad_h;
	return pad_h == pad_w && u * v * scale_x * scale_y * mode == 1 ? 0 : 9;
}

int cudnnGetConvolutionForwardWorkspaceSize(void *handle UNUSED, Shape *x UNUSED, Shape *w UNUSED,
					    Shape *convolution UNUSED, Shape *y UNUSED,
					    int algorithm UNUSED, size_t *size)
{
	*size = 64;
	return 0;
}

/* Scatters each input element, where the test's own reference gathers. */
static void spread(float value, int row, int column, const float *taps, const Shape *filter,
		   int padding, float *plane, const Shape *output)
{
	for (int tap = 0; tap < filter->height * filter->width; tap++) {
		int y = row + padding - tap / filter->width,
		    x = column + padding - tap % filter->width;

		if (y >= 0 && y < output->height && x >= 0 && x < output->width)
			plane[y * output->width + x] += value * taps[tap];
	}
}

int cudnnConvolutionForward(void *handle UNUSED, const float *alpha, Shape *in, const float *x,
			    Shape *filter, const float *w, Shape *convolution, int algorithm,
			    void *workspace, size_t workspace_size, const float *beta, Shape *out,
			    float *y)
{
	int area = in->height * in->width, out_area = out->height * out->width;

	FAKE_ENTER("cudnnConvolutionForward");
	if (algorithm || !workspace || workspace_size < 64 || *beta != 0)
		return 3;
	memset(y, 0, sizeof(float) * out->count * out->channels * out_area);
	for (int i = 0; i < in->count * in->channels * area; i++) {
		int image = i / area / in->channels, channel = i / area % in->channels;

		for (int k = 0; k < filter->count; k++)
			spread(*alpha * x[i], i % area / in->width, i % in->width,
			       w + (k * in->channels + channel) * filter->height * filter->width,
			       filter, convolution->padding,
			       y + (image * out->channels + k) * out_area, out);
	}
	y[0] += fault == FAKE_WRONG;
	return 0;
}
