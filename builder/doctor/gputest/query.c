/* The query test reports the properties of a GPU that NVIDIA's deviceQuery sample prints. */
#include "builder/doctor/gputest/gpu.h"
#include "builder/doctor/gputest/tests.h"

/* `count` attributes in a row are the dimensions of one limit. */
static const struct {
	const char *key;
	int first, count;
} attributes[] = {
	{ "clock_khz", 13, 1 },
	{ "memory_clock_khz", 36, 1 },
	{ "memory_bus_bits", 37, 1 },
	{ "l2_cache_bytes", 38, 1 },
	{ "constant_memory_bytes", 9, 1 },
	{ "shared_memory_bytes_per_block", 8, 1 },
	{ "shared_memory_bytes_per_multiprocessor", 81, 1 },
	{ "registers_per_block", 12, 1 },
	{ "warp_size", 10, 1 },
	{ "max_threads_per_multiprocessor", 39, 1 },
	{ "max_threads_per_block", 1, 1 },
	{ "max_block_size", 2, 3 },
	{ "max_grid_size", 5, 3 },
	{ "max_texture_1d", 21, 1 },
	{ "max_texture_2d", 22, 2 },
	{ "max_texture_3d", 24, 3 },
	{ "max_layered_texture_1d", 42, 2 },
	{ "max_layered_texture_2d", 27, 3 },
	{ "max_pitch_bytes", 11, 1 },
	{ "texture_alignment_bytes", 14, 1 },
	{ "surface_alignment_bytes", 30, 1 },
	{ "copy_engines", 40, 1 },
};

/* The value of each of these attributes is an index into its words. */
static const struct {
	const char *key;
	int attribute;
	const char *words;
} choices[] = {
	{ "concurrent_kernels", 31, "no yes" },
	{ "kernel_time_limit", 17, "no yes" },
	{ "integrated", 18, "no yes" },
	{ "maps_host_memory", 19, "no yes" },
	{ "ecc", 32, "no yes" },
	{ "unified_addressing", 41, "no yes" },
	{ "managed_memory", 83, "no yes" },
	{ "compute_preemption", 90, "no yes" },
	{ "cooperative_launch", 95, "no yes" },
	{ "compute_mode", 20, "default exclusive-thread prohibited exclusive-process" },
};

/*
 * Each row holds from its compute capability up to the next row. Returns 0 for a GPU that is too
 * new to be known.
 */
static int cores_per_multiprocessor(const GputestDevice *device)
{
	static const struct {
		int capability, cores;
	} steps[] = { { 10, 8 },  { 20, 32 },  { 21, 48 }, { 30, 192 }, { 50, 128 },
		      { 60, 64 }, { 61, 128 }, { 70, 64 }, { 86, 128 }, { 130, 0 } };
	int cores = 0;

	for (size_t i = 0; i < DOCTOR_COUNT(steps); i++)
		if (device->major * 10 + device->minor >= steps[i].capability)
			cores = steps[i].cores;
	return cores;
}

/* An attribute newer than the driver is left out. */
static void note_attributes(GputestJob *job, int handle)
{
	int value;

	for (size_t i = 0; i < DOCTOR_COUNT(attributes); i++) {
		DoctorStrings values = { 0 };

		for (int k = 0; k < attributes[i].count; k++)
			if (!CUDA_TRY(job, cuDeviceGetAttribute, &value, attributes[i].first + k,
				      handle))
				doctor_push(&values, doctor_format("%d", value));
		if (values.count == 1)
			gputest_note_number(job, attributes[i].key, value);
		else
			gputest_note_text(job, attributes[i].key, doctor_join(values, " x "));
	}
	for (size_t i = 0; i < DOCTOR_COUNT(choices); i++) {
		DoctorStrings words = doctor_words(choices[i].words);

		if (!CUDA_TRY(job, cuDeviceGetAttribute, &value, choices[i].attribute, handle) &&
		    (size_t)value < words.count)
			gputest_note_text(job, choices[i].key, words.items[value]);
	}
}

void gputest_query(GputestJob *job)
{
	const GputestMachine *machine = job->settings->machine;
	const GputestDevice *device = &machine->devices[job->device];
	const char *capability = doctor_format("%d.%d", device->major, device->minor);
	const char *runtime = gputest_cuda_version_text(gputest_runtime_version(job));
	int handle = gputest_device_handle(job, job->device);
	int cores = cores_per_multiprocessor(device) * device->multiprocessors;
	DoctorStrings summary = { 0 };

	gputest_note_text(job, "driver_version", machine->driver_version);
	gputest_note_text(job, "driver_cuda_version",
			  gputest_cuda_version_text(machine->driver_cuda));
	gputest_note_text(job, "runtime_version", runtime);
	gputest_note_text(job, "compute_capability", capability);
	gputest_note_text(job, "pci_address", device->pci_address);
	gputest_note_number(job, "multiprocessors", device->multiprocessors);
	doctor_push(&summary, doctor_format("compute capability %s, %d multiprocessors", capability,
					    device->multiprocessors));
	if (cores)
		gputest_note_number(job, "cuda_cores", cores);
	if (gputest_cuda.cuDeviceTotalMem) {
		size_t bytes;

		CUDA(job, cuDeviceTotalMem, &bytes, handle);
		gputest_note_number(job, "memory_bytes", bytes);
		doctor_push(&summary, doctor_format("%zu MiB", bytes >> 20));
	}
	if (runtime)
		doctor_push(&summary, doctor_format("runtime %s", runtime));
	note_attributes(job, handle);
	gputest_pass(job, "%s", doctor_join(summary, ", "));
}
