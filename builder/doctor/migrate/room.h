/* Adds up what a migration or its undoing writes to each file system, and checks that it can. */
#pragma once

#include <sys/types.h>

#include "builder/doctor/migrate/journal.h"
#include "builder/doctor/migrate/trees.h"

typedef struct {
	const char *folder;
	dev_t device;
	long long bytes, files;
} DoctorDemand;

/* Start with `DoctorRoom room = { .root = root };`. */
typedef struct {
	const char *root;
	DOCTOR_ARRAY(DoctorDemand) demands;
	DoctorStrings problems;
} DoctorRoom;

/* Notes that the folder of `path` changes, and that it takes that much more. */
void doctor_room_write(DoctorRoom *room, const char *path, long long bytes, long long files);
/* Notes that `path` is removed or replaced, and returns its size. */
DoctorSurvey doctor_room_remove(DoctorRoom *room, const char *path);
/* Notes what ldconfig and depmod write. */
void doctor_room_indexes(DoctorRoom *room, const DoctorJournal *journal);
/* Returns a sentence for each thing that cannot be written and each file system that is too full.
 */
DoctorStrings doctor_room_problems(DoctorRoom *room);
