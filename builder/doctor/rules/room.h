/* Declares what an install takes in each folder, and the rule that holds it against the disks. */
#pragma once

#include "builder/doctor/rules/checks.h"

#define DOCTOR_MIB (1LL << 20)

/* A DoctorNeed, with the details that the install rules know. */
typedef struct {
	const char *path;
	long long bytes;
	/* When this is 0, the inodes are estimated from the bytes. */
	long long files;
	/* The bytes that it may take besides. A lack of these only warns. */
	long long estimated_bytes;
	/* What the room is for, as in "to rebuild FILE", or NULL. */
	const char *purpose;
} DoctorUsage;

typedef DOCTOR_ARRAY(DoctorUsage) DoctorUsages;

/* usage.c. `stacks` are full versions. `driver` is the one that the request adds, or NULL. */
DoctorUsages doctor_install_usage(const DoctorHost *host, const DoctorRequest *request,
				  DoctorStrings stacks, const DoctorDriver *driver);

/* room.c. Unlike the other rules, this one asks the file systems itself. */
void doctor_rule_room(DoctorReport *report, DoctorUsages usages);
