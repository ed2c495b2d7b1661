/* This file says which paths a plan may change, and which it moves. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/migrate/plan.h"

const char *doctor_plan_obstacle(const DoctorPlan *plan, const char *path)
{
	const char *shared = doctor_why_shared(&plan->mounts, path);
	const char *point = doctor_mount_inside(&plan->mounts, path);

	if (point)
		return doctor_format("%s is a mount point; unmount it first", point);
	if (shared && !plan->options.include_shared)
		return doctor_format("%s; --include-shared changes it for every host", shared);
	return NULL;
}

bool doctor_plan_moves(const DoctorPlan *plan, const char *path)
{
	doctor_foreach (leftover, plan->leftovers)
		if (doctor_path_within(path, *leftover))
			return true;
	return false;
}
