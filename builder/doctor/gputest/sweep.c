#include "builder/doctor/gputest/sweep.h"

#include "builder/doctor/base/embed.h"
#include "builder/doctor/gputest/errors.h"
#include "builder/doctor/gputest/tests.h"
#include "builder/doctor/kernels/shapes.h"

DOCTOR_EMBED(pattern_ptx, "build/ptx/pattern.ptx");

#define MIB ((size_t)1024 * 1024)
#define LARGEST_CHUNK (256 * MIB)
/* The default run may share the GPU with other people's jobs, so it leaves them room. */
#define DEFAULT_BYTES (8192 * MIB)

typedef struct {
	unsigned multiplier, mask;
} Pattern;

static const Pattern patterns[] = {
	{ 2654435761u, 0 }, { 2654435761u, ~0u }, { 0, 0 },
	{ 0, ~0u },	    { 0, 0x55555555 },	  { 0, 0xaaaaaaaa },
};

/* Patterns that vary by address also vary by chunk and by round. */
static Pattern pattern_for(unsigned number, size_t chunk)
{
	Pattern pattern = patterns[number % DOCTOR_COUNT(patterns)];

	if (pattern.multiplier)
		pattern.mask ^= chunk * 0x01000193 + number / DOCTOR_COUNT(patterns) * 0x85ebca6b;
	return pattern;
}

static void launch(GputestJob *job, GputestSweep *sweep, void *kernel, size_t chunk,
		   Pattern pattern)
{
	GputestExtent grid = { sweep->blocks, 1 }, block = { PATTERN_THREADS, 1 };

	GPUTEST_LAUNCH(job, kernel, grid, block, &sweep->chunks.items[chunk], &sweep->chunk_words,
		       &pattern.multiplier, &pattern.mask, &sweep->wrong);
}

/* Counts the words in the first `chunks` chunks that differ from pattern `number`. */
static unsigned long long count_wrong(GputestJob *job, GputestSweep *sweep, size_t chunks,
				      unsigned number)
{
	size_t threads = sweep->blocks * PATTERN_THREADS;
	unsigned *counts = sweep->counts;
	unsigned long long wrong = 0;

	CUDA(job, cuMemsetD8, sweep->wrong, 0, threads * sizeof(*counts));
	for (size_t i = 0; i < chunks; i++)
		launch(job, sweep, sweep->check, i, pattern_for(number, i));
	CUDA(job, cuCtxSynchronize);
	CUDA(job, cuMemcpyDtoH, counts, sweep->wrong, threads * sizeof(*counts));
	for (size_t i = 0; i < threads; i++)
		wrong += counts[i];
	return wrong;
}

/* A GPU that ran nothing would count no wrong word either. */
static void prove_that_faults_are_seen(GputestJob *job, GputestSweep *sweep)
{
	Pattern pattern = pattern_for(0, 0);
	unsigned last = sweep->chunk_words - 1;
	unsigned planted = (last * pattern.multiplier) ^ pattern.mask ^ 1;

	launch(job, sweep, sweep->fill, 0, pattern);
	CUDA(job, cuMemcpyHtoD, sweep->chunks.items[0] + last * sizeof(planted), &planted,
	     sizeof(planted));
	if (count_wrong(job, sweep, 1, 0) == 0)
		gputest_fail(job, GPUTEST_SUSPECT_HARDWARE,
			     "the GPU overlooked a bit that was flipped on purpose");
}

GputestSweep gputest_sweep_new(GputestJob *job, size_t bytes)
{
	size_t chunk_bytes = (bytes / 16 / MIB + 1) * MIB;
	GputestSweep sweep = {
		.fill = gputest_load_kernel(job, pattern_ptx, "pattern_fill"),
		.check = gputest_load_kernel(job, pattern_ptx, "pattern_check"),
		.blocks = job->settings->machine->devices[job->device].multiprocessors * 8,
	};
	size_t counter_bytes = sizeof(unsigned) * sweep.blocks * PATTERN_THREADS;

	if (chunk_bytes > LARGEST_CHUNK)
		chunk_bytes = LARGEST_CHUNK;
	sweep.chunk_words = chunk_bytes / sizeof(unsigned);
	sweep.wrong = gputest_allocate(job, counter_bytes);
	sweep.counts = doctor_alloc(counter_bytes);
	doctor_push(&sweep.chunks, gputest_allocate(job, chunk_bytes));
	while ((sweep.chunks.count + 1) * chunk_bytes <= bytes) {
		CudaPointer chunk = gputest_try_allocate(job, chunk_bytes);

		if (!chunk)
			break;
		doctor_push(&sweep.chunks, chunk);
	}
	prove_that_faults_are_seen(job, &sweep);
	return sweep;
}

size_t gputest_sweep_mebibytes(const GputestSweep *sweep)
{
	return sweep->chunks.count * (sweep->chunk_words * sizeof(unsigned) / MIB);
}

void gputest_sweep_run(GputestJob *job, GputestSweep *sweep, unsigned number)
{
	/* All is written before any is read, so the cache cannot answer for the memory. */
	for (size_t i = 0; i < sweep->chunks.count; i++)
		launch(job, sweep, sweep->fill, i, pattern_for(number, i));

	unsigned long long wrong = count_wrong(job, sweep, sweep->chunks.count, number);

	if (wrong)
		gputest_fail(job, GPUTEST_SUSPECT_HARDWARE,
			     "%llu words of %zu MiB read back wrong in pattern %u", wrong,
			     gputest_sweep_mebibytes(sweep), number + 1);
}

void gputest_memory(GputestJob *job)
{
	size_t half = gputest_free_memory(job) / 2;
	GputestSweep sweep = gputest_sweep_new(job, half < DEFAULT_BYTES ? half : DEFAULT_BYTES);

	for (unsigned i = 0; i < DOCTOR_COUNT(patterns); i++)
		gputest_sweep_run(job, &sweep, i);
	gputest_note_number(job, "tested_mib", gputest_sweep_mebibytes(&sweep));
	gputest_pass(job, "%zu patterns over %zu MiB", DOCTOR_COUNT(patterns),
		     gputest_sweep_mebibytes(&sweep));
}
