/* This module runs an n-body simulation on one GPU, or divided among several. */
#pragma once

#include "builder/doctor/gputest/gpu.h"
#include "builder/doctor/kernels/reference.h"

/* The bodies that one GPU moves. */
typedef struct GputestShare GputestShare;

typedef struct {
	int count;
	/* The positions at the last reset or run, in pinned host memory. */
	Vector *bodies;
	int share_count;
	GputestShare *shares;
} GputestSimulation;

/* Sets up `count` bodies on the job's GPU, or on all chosen GPUs if the job spans them. */
GputestSimulation gputest_simulation_new(GputestJob *job, int count);
/* Puts the bodies at rest where they began. */
void gputest_simulation_reset(GputestJob *job, GputestSimulation *simulation);
/* Takes that many steps, waits for them, and copies the bodies to the host. */
void gputest_simulation_run(GputestJob *job, GputestSimulation *simulation, int steps);
/* Stops the bodies, takes one step and compares it with the CPU's. Returns the worst error. */
double gputest_simulation_verify(GputestJob *job, GputestSimulation *simulation);
