// Uses cuda_fp16, Thrust, cuBLAS and cuDNN. Without a GPU it prints only the versions.
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cudnn.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

__global__ void double_in_half_precision(float *x)
{
	__half value = __float2half(x[threadIdx.x]);

	x[threadIdx.x] = __half2float(__hadd(value, value));
}

int main()
{
	const int count = 8;
	const float one = 1, zero = 0;
	int cublas_major = 0, devices = 0;
	float dot = 0;

	cublasGetProperty(MAJOR_VERSION, &cublas_major);
	printf("CUDA %d, cuBLAS %d, cuDNN %zu\n", CUDART_VERSION, cublas_major, cudnnGetVersion());
	if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
		return 0;

	// x becomes -6, -4, ... 8.
	thrust::device_vector<float> x(count), y(count);
	cublasHandle_t cublas;
	cudnnHandle_t cudnn;
	cudnnTensorDescriptor_t shape;
	cudnnActivationDescriptor_t relu;

	thrust::sequence(x.begin(), x.end(), -3.0f);
	double_in_half_precision<<<1, count>>>(x.data().get());
	if (cublasCreate(&cublas) ||
	    cublasSdot(cublas, count, x.data().get(), 1, x.data().get(), 1, &dot) ||
	    cudnnCreate(&cudnn) || cudnnCreateTensorDescriptor(&shape) ||
	    cudnnSetTensor4dDescriptor(shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 1,
				       count) ||
	    cudnnCreateActivationDescriptor(&relu) ||
	    cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0) ||
	    cudnnActivationForward(cudnn, relu, &one, shape, x.data().get(), &zero, shape,
				   y.data().get()))
		return 1;

	float sum = thrust::reduce(y.begin(), y.end());

	printf("dot product %g, sum after ReLU %g\n", dot, sum);
	return dot == 176 && sum == 20 ? 0 : 1;
}
