#include "builder/doctor/gputest/simulation.h"

#include <string.h>

#include "builder/doctor/base/embed.h"
#include "builder/doctor/gputest/errors.h"

DOCTOR_EMBED(nbody_ptx, "build/ptx/nbody.ptx");

/* With this many blocks the last wave, which leaves part of the GPU idle, hardly counts. */
#define BLOCKS_PER_MULTIPROCESSOR 96
/* The CPU checks this many interactions of one step. With few bodies that is all of them. */
#define CHECKED_INTERACTIONS 16000000

/* Every GPU holds all bodies, and moves those of its share. */
struct GputestShare {
	int device, first, count, slices, slice_length;
	void *accelerate, *advance;
	CudaPointer bodies, velocities, partial;
};

static void prepare_share(GputestJob *job, GputestShare *share, int total)
{
	int multiprocessors = job->settings->machine->devices[share->device].multiprocessors;
	int wanted_slices = BLOCKS_FOR(multiprocessors * BLOCKS_PER_MULTIPROCESSOR,
				       BLOCKS_FOR(share->count, NBODY_PER_BLOCK));

	share->slice_length = BLOCKS_FOR(total, wanted_slices * NBODY_THREADS) * NBODY_THREADS;
	share->slices = BLOCKS_FOR(total, share->slice_length);
	gputest_use_device(job, share->device);
	share->accelerate = gputest_load_kernel(job, nbody_ptx, "nbody_accelerate");
	share->advance = gputest_load_kernel(job, nbody_ptx, "nbody_advance");
	share->bodies = gputest_allocate(job, sizeof(Vector) * total);
	share->velocities = gputest_allocate(job, sizeof(Vector) * share->count);
	share->partial = gputest_allocate(job, sizeof(Vector) * share->count * share->slices);
}

GputestSimulation gputest_simulation_new(GputestJob *job, int count)
{
	bool on_all = job->device == GPUTEST_ALL_DEVICES;
	const int *devices = on_all ? job->settings->devices.items : &job->device;
	GputestSimulation simulation = { count,
					 .share_count = on_all ? job->settings->devices.count : 1 };
	const GputestDevice *known = job->settings->machine->devices;
	long long all_power = 0, power = 0;

	simulation.shares = doctor_alloc(simulation.share_count * sizeof(GputestShare));
	for (int i = 0; i < simulation.share_count; i++)
		all_power += known[devices[i]].multiprocessors;
	/* Each GPU gets one body, and the rest are divided by the number of multiprocessors. */
	for (int i = 0, first = 0; i < simulation.share_count; i++) {
		power += known[devices[i]].multiprocessors;

		int end = i + 1 + (count - simulation.share_count) * power / all_power;

		simulation.shares[i] = (GputestShare){ .device = devices[i], first, end - first };
		prepare_share(job, &simulation.shares[i], count);
		first = end;
	}
	simulation.bodies = gputest_allocate_pinned(job, sizeof(Vector) * count);
	gputest_simulation_reset(job, &simulation);
	return simulation;
}

/* Makes each share's GPU the one in use, in turn. */
#define FOR_EACH_SHARE(job, simulation, share)                                                     \
	for (GputestShare * (share) = (simulation)->shares;                                        \
	     (share) != (simulation)->shares + (simulation)->share_count &&                        \
	     gputest_use_device(job, (share)->device);                                             \
	     (share)++)

static void send_bodies(GputestJob *job, GputestSimulation *simulation)
{
	FOR_EACH_SHARE(job, simulation, share)
	{
		CUDA(job, cuMemcpyHtoD, share->bodies, simulation->bodies,
		     sizeof(Vector) * simulation->count);
	}
}

static void fetch_bodies(GputestJob *job, GputestSimulation *simulation)
{
	FOR_EACH_SHARE(job, simulation, share)
	{
		CUDA(job, cuCtxSynchronize);
		CUDA(job, cuMemcpyDtoH, simulation->bodies + share->first,
		     share->bodies + sizeof(Vector) * share->first, sizeof(Vector) * share->count);
	}
}

static void stop_bodies(GputestJob *job, GputestSimulation *simulation)
{
	FOR_EACH_SHARE(job, simulation, share)
	{
		CUDA(job, cuMemsetD8, share->velocities, 0, sizeof(Vector) * share->count);
	}
}

void gputest_simulation_reset(GputestJob *job, GputestSimulation *simulation)
{
	reference_bodies(simulation->bodies, simulation->count, 3);
	send_bodies(job, simulation);
	stop_bodies(job, simulation);
}

static void launch_step(GputestJob *job, GputestShare *share, int total)
{
	GputestExtent block = { NBODY_THREADS, 1 };
	GputestExtent sliced = { BLOCKS_FOR(share->count, NBODY_PER_BLOCK), share->slices };
	GputestExtent unsliced = { BLOCKS_FOR(share->count, NBODY_THREADS), 1 };

	GPUTEST_LAUNCH(job, share->accelerate, sliced, block, &share->bodies, &share->partial,
		       &total, &share->first, &share->count, &share->slice_length);
	GPUTEST_LAUNCH(job, share->advance, unsliced, block, &share->bodies, &share->velocities,
		       &share->partial, &share->first, &share->count, &share->slices);
}

void gputest_simulation_run(GputestJob *job, GputestSimulation *simulation, int steps)
{
	bool shared_out = simulation->share_count > 1;

	for (int step = 1; step <= steps; step++) {
		FOR_EACH_SHARE(job, simulation, share)
		{
			launch_step(job, share, simulation->count);
		}
		if (shared_out || step == steps)
			fetch_bodies(job, simulation);
		else
			CUDA(job, cuCtxSynchronize);
		if (shared_out)
			send_bodies(job, simulation);
		gputest_heartbeat(job);
	}
}

static bool moved_by(Vector before, Vector after, Vector velocity)
{
	double slip = fabsf(before.x + velocity.x * NBODY_TIME_STEP - after.x) +
		      fabsf(before.y + velocity.y * NBODY_TIME_STEP - after.y) +
		      fabsf(before.z + velocity.z * NBODY_TIME_STEP - after.z);

	return slip <= 1e-6 && before.w == after.w;
}

double gputest_simulation_verify(GputestJob *job, GputestSimulation *simulation)
{
	int count = simulation->count;
	int stride = BLOCKS_FOR((long long)count * count, CHECKED_INTERACTIONS);
	Vector *before = doctor_alloc(sizeof(Vector) * count);
	Vector *velocities = doctor_alloc(sizeof(Vector) * count);
	double worst = 0;

	memcpy(before, simulation->bodies, sizeof(Vector) * count);
	stop_bodies(job, simulation);
	gputest_simulation_run(job, simulation, 1);
	FOR_EACH_SHARE(job, simulation, share)
	{
		CUDA(job, cuMemcpyDtoH, velocities + share->first, share->velocities,
		     sizeof(Vector) * share->count);
		for (int i = share->first; i < share->first + share->count; i++) {
			double error =
				(i - share->first) % stride
					? 0
					: reference_nbody_error(before, count, i, velocities[i]);

			if (!(error <= reference_nbody_tolerance(count)))
				gputest_fail(job, GPUTEST_SUSPECT_HARDWARE,
					     "the force on body %d differs from the CPU's by %.1e "
					     "on GPU %d",
					     i, error, share->device);
			if (!moved_by(before[i], simulation->bodies[i], velocities[i]))
				gputest_fail(job, GPUTEST_SUSPECT_HARDWARE,
					     "body %d moved to the wrong place on GPU %d", i,
					     share->device);
			worst = fmax(worst, error);
		}
	}
	return worst;
}
