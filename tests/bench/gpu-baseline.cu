// gpu.sh compares gpu-doctor with this program: the textbook tiled n-body kernel and cudaMemcpy,
// both timed by CUDA events. It prints "name value" lines under the names that gpu-doctor uses.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "builder/doctor/kernels/reference.h"

constexpr int BODIES = 256000;

static void require(cudaError_t error)
{
	if (error != cudaSuccess) {
		std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
		std::exit(1);
	}
}

template <int TILE> __global__ void tiled(const float4 *bodies, float4 *velocities)
{
	__shared__ float4 tile[TILE];
	const int index = blockIdx.x * TILE + threadIdx.x;
	const float4 own = bodies[index];
	float3 sum = { 0, 0, 0 };

	for (int start = 0; start < BODIES; start += TILE) {
		tile[threadIdx.x] = bodies[start + threadIdx.x];
		__syncthreads();
#pragma unroll 32
		for (int j = 0; j < TILE; j++) {
			const float4 other = tile[j];
			const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
			const float inverse =
				rsqrtf(NBODY_SOFTENING_SQUARED + x * x + y * y + z * z);
			const float strength = other.w * inverse * inverse * inverse;

			sum.x += x * strength;
			sum.y += y * strength;
			sum.z += z * strength;
		}
		__syncthreads();
	}
	velocities[index] = { sum.x * NBODY_TIME_STEP, sum.y * NBODY_TIME_STEP,
			      sum.z * NBODY_TIME_STEP, 0 };
}

// Returns the time of one call of `work`: the median of five batches, after one to warm up.
template <typename Work> static double seconds_each(int times, Work work)
{
	std::vector<float> batches(6);
	cudaEvent_t start, stop;

	require(cudaEventCreate(&start));
	require(cudaEventCreate(&stop));
	for (float &milliseconds : batches) {
		require(cudaEventRecord(start));
		for (int i = 0; i < times; i++)
			work();
		require(cudaEventRecord(stop));
		require(cudaEventSynchronize(stop));
		require(cudaEventElapsedTime(&milliseconds, start, stop));
	}
	std::sort(batches.begin() + 1, batches.end());
	return batches[3] / 1e3 / times;
}

template <typename Type> static Type *allocate(size_t count)
{
	Type *memory;

	require(cudaMalloc(&memory, count * sizeof(Type)));
	return memory;
}

template <int TILE> static double nbody_rate()
{
	std::vector<Vector> bodies(BODIES);
	float4 *gpu_bodies = allocate<float4>(BODIES), *velocities = allocate<float4>(BODIES);
	Vector last;

	reference_bodies(bodies.data(), BODIES, 3);
	require(cudaMemcpy(gpu_bodies, bodies.data(), BODIES * sizeof(float4), cudaMemcpyDefault));

	const double seconds = seconds_each(
		2, [=] { tiled<TILE><<<BODIES / TILE, TILE>>>(gpu_bodies, velocities); });

	require(cudaGetLastError());
	require(cudaMemcpy(&last, velocities + BODIES - 1, sizeof(last), cudaMemcpyDefault));
	if (!(reference_nbody_error(bodies.data(), BODIES, BODIES - 1, last) <=
	      reference_nbody_tolerance(BODIES)))
		require(cudaErrorAssert);
	return 1e-9 * BODIES * BODIES / seconds;
}

static void print_copy(const char *name, void *to, const void *from, size_t size,
		       cudaMemcpyKind kind)
{
	const int passes = kind == cudaMemcpyDeviceToDevice ? 2 : 1;
	const double seconds = seconds_each(10, [=] { require(cudaMemcpy(to, from, size, kind)); });

	std::printf("%s_gb_per_s %.2f\n", name, 1e-9 * passes * size / seconds);
}

static void print_bandwidth()
{
	constexpr size_t SMALL = 32 << 20, LARGE = 512 << 20;
	float *pageable = static_cast<float *>(aligned_alloc(4096, SMALL));
	char *first = allocate<char>(LARGE), *second = allocate<char>(LARGE), *pinned;

	reference_small_integers(pageable, SMALL / sizeof(float), 1);
	print_copy("pageable_to_device", first, pageable, SMALL, cudaMemcpyHostToDevice);
	print_copy("pageable_to_host", pageable, first, SMALL, cudaMemcpyDeviceToHost);
	require(cudaMallocHost(&pinned, SMALL));
	std::memcpy(pinned, pageable, SMALL);
	print_copy("pinned_to_device", first, pinned, SMALL, cudaMemcpyHostToDevice);
	print_copy("pinned_to_host", pinned, first, SMALL, cudaMemcpyDeviceToHost);
	for (size_t offset = SMALL; offset < LARGE; offset += SMALL)
		require(cudaMemcpy(first + offset, first, SMALL, cudaMemcpyDeviceToDevice));
	print_copy("on_device", second, first, LARGE, cudaMemcpyDeviceToDevice);
}

int main(int argc, char **argv)
{
	if (argc > 1 && std::strcmp(argv[1], "bandwidth") == 0)
		print_bandwidth();
	else
		std::printf("g_interactions_per_s %.1f\n",
			    std::max({ nbody_rate<128>(), nbody_rate<256>(), nbody_rate<512>() }));
}
