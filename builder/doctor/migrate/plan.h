/* This module plans how a host leaves its runfile installations. Planning changes nothing. */
#pragma once

#include "builder/doctor/facts/host.h"

typedef struct {
	/* What it uninstalls, for a message, such as "CUDA 8.0". */
	const char *what;
	DoctorStrings argv;
	/* The migration stops if an essential one fails. A toolkit can be moved aside instead. */
	bool essential;
} DoctorUninstaller;

typedef struct {
	int line;
	const char *before, *after;
} DoctorLineChange;

/* The new text of a profile or an ld.so.conf file, and the lines in which it differs. */
typedef struct {
	const char *path, *new_text;
	DOCTOR_ARRAY(DoctorLineChange) changes;
} DoctorEdit;

typedef struct {
	const DoctorHost *host;
	DOCTOR_ARRAY(DoctorUninstaller) uninstallers;
	/* The paths to move aside, if they are still there after the uninstallers. */
	DoctorStrings leftovers;
	DOCTOR_ARRAY(DoctorEdit) edits;
	/* Instructions for what the administrator has to do. */
	DoctorStrings manual_steps;
	/* The folders of the toolkits that are removed. */
	DoctorStrings removed_toolkits;
	/* The releases of the kernels that lose a module, and so need depmod. */
	DoctorStrings kernels;
	bool removes_driver;
} DoctorPlan;

/* `keep` has the folders of toolkits that are to stay. */
DoctorPlan doctor_plan_migration(const DoctorHost *host, DoctorStrings keep, bool use_uninstallers);
/* Adds the edits that take the removed toolkits out of profiles and ld.so.conf. */
void doctor_plan_edits(DoctorPlan *plan);
/* Returns those of `paths` of which no package owns either the path or anything below it. */
DoctorStrings doctor_unpackaged(const DoctorHost *host, DoctorStrings paths);
