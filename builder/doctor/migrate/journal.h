/*
 * Keeps a migration's backup folder and the journal in it. The journal lists every step before the
 * first is taken. A file enters and leaves the backup by a rename, so what the backup holds tells
 * which steps there are to undo. The journal's name tells the state, since a rename needs no room.
 */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/text.h"

#define DOCTOR_BACKUPS "/var/backups/gpu-stack"

typedef enum {
	DOCTOR_STEP_KEEP, /* only copied, because an uninstaller may delete it */
	DOCTOR_STEP_EDIT,
	DOCTOR_STEP_MOVE,
} DoctorStepKind;

typedef struct {
	DoctorStepKind kind;
	const char *path;
	bool is_driver;
} DoctorStep;

typedef enum {
	DOCTOR_MIGRATION_APPLYING,
	DOCTOR_MIGRATION_DONE,
	DOCTOR_MIGRATION_UNDOING,
	DOCTOR_MIGRATION_UNRECORDED, /* the first release wrote no journal */
} DoctorMigrationState;

typedef struct {
	const char *root, *folder;
	DoctorMigrationState state;
	/* A later migration has a higher number. */
	long number;
	bool includes_shared, runs_uninstallers;
	DOCTOR_ARRAY(DoctorStep) steps;
	/* The releases of the kernels that need depmod. */
	DoctorStrings kernels;
	/* "file:line: cause" for a journal that cannot be used. */
	const char *damage;
	/* Whether ldconfig or depmod has failed in this run. */
	bool has_stale_indexes;
} DoctorJournal;

typedef DOCTOR_ARRAY(DoctorJournal) DoctorJournals;

/* Returns the host's migrations, the oldest first. */
DoctorJournals doctor_journals_read(const char *root);
/* Removes what a kill has left of a backup folder that was being made or removed. */
DOCTOR_MUST_CHECK int doctor_journals_tidy(const char *root);

/* Makes the folder and writes the journal. These three return 0 or a negative errno. */
DOCTOR_MUST_CHECK int doctor_journal_begin(DoctorJournal *journal);
DOCTOR_MUST_CHECK int doctor_journal_set_state(DoctorJournal *journal, DoctorMigrationState state);
/* Removes the folder with all that is in it. */
DOCTOR_MUST_CHECK int doctor_journal_discard(const DoctorJournal *journal);

/* Return where, inside the root, the backup has a path's original and its text after an edit. */
const char *doctor_journal_original(const DoctorJournal *journal, const char *path);
const char *doctor_journal_edited(const DoctorJournal *journal, const char *path);
