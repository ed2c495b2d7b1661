/* This module plans how a host leaves its runfile installations. Planning changes nothing. */
#pragma once

#include "builder/doctor/migrate/mounts.h"
#include "builder/doctor/rules/checks.h"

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
	const char *path, *old_text, *new_text;
	DOCTOR_ARRAY(DoctorLineChange) changes;
} DoctorEdit;

typedef struct {
	/* The folders of toolkits that are to stay. */
	DoctorStrings keep;
	bool keep_driver, use_uninstallers, without_replacement, include_shared;
} DoctorMigrateOptions;

typedef struct {
	const DoctorHost *host;
	DoctorMigrateOptions options;
	DoctorMounts mounts;
	/* Why the driver cannot go. A plan with this is not to be carried out. */
	const char *refusal;
	DOCTOR_ARRAY(DoctorUninstaller) uninstallers;
	/* The paths to move aside, if they are still there after the uninstallers. */
	DoctorStrings leftovers;
	/* The other paths that an uninstaller may delete, and those of both kinds that are the
	 * driver's. */
	DoctorStrings endangered, driver_files;
	DOCTOR_ARRAY(DoctorEdit) edits;
	/* "path: cause" for what should go and cannot. */
	DoctorStrings left;
	/* Instructions for what the administrator has to do. */
	DoctorStrings manual_steps;
	/* The folders of the toolkits that are removed. */
	DoctorStrings removed_toolkits;
	/* The releases of the kernels that lose a module, and so need depmod. */
	DoctorStrings kernels;
	bool removes_driver;
} DoctorPlan;

DoctorPlan doctor_plan_migration(const DoctorHost *host, DoctorMigrateOptions options);

/* obstacles.c */

/* Returns a clause that says why the plan may not change `path`, or NULL. */
const char *doctor_plan_obstacle(const DoctorPlan *plan, const char *path);
/* Whether `path` is moved aside, by itself or with its folder. */
bool doctor_plan_moves(const DoctorPlan *plan, const char *path);

/* edits.c */

/* Adds the edits that take the removed toolkits out of profiles and ld.so.conf. */
void doctor_plan_edits(DoctorPlan *plan);

/* owners.c */

/* Returns those of `paths` of which no package owns either the path or anything below it. */
DoctorStrings doctor_unpackaged(const DoctorHost *host, DoctorStrings paths);
bool doctor_has_packaged_driver(const DoctorHost *host);
bool doctor_holds_our_stack(const DoctorHost *host, const char *tree);

/* reach.c */

/* Returns the paths outside the toolkit that its uninstaller's manifests name, and the manifests.
 */
DoctorStrings doctor_uninstaller_reach(const DoctorHost *host, const DoctorToolkit *toolkit);
/* Returns a link in the toolkit through which its uninstaller would reach another folder, or NULL.
 */
const char *doctor_link_out_of(const DoctorHost *host, const DoctorToolkit *toolkit);

/* replacement.c */

/* Returns lines that say why no driver of the repository would work on the host, or NULL. */
const char *doctor_why_no_replacement(const DoctorHost *host);
/* Returns such lines as a problem that stops the migration. */
const char *doctor_driver_stays(const char *why);
