/* Puts back what a migration has moved and edited, however far it came. */
#pragma once

#include "builder/doctor/facts/host.h"
#include "builder/doctor/migrate/journal.h"

typedef enum {
	DOCTOR_UNDONE,	      /* and the backup is gone */
	DOCTOR_PARTLY_UNDONE, /* what has something else in its place stays in the backup */
	DOCTOR_UNDO_FAILED,   /* another run goes on from there */
} DoctorUndoResult;

/* Prints what it leaves and what fails. */
DOCTOR_MUST_CHECK DoctorUndoResult doctor_migration_undo(const DoctorHost *host,
							 DoctorJournal *journal,
							 bool include_shared);
/*
 * Runs ldconfig and depmod, except below --root. A failure is printed and noted in `journal`, but
 * stops nothing: it would stop the way back just as well.
 */
void doctor_refresh_indexes(DoctorJournal *journal);
