#include "builder/doctor/migrate/apply.h"

#include <errno.h>
#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/migrate/print.h"
#include "builder/doctor/migrate/room.h"
#include "builder/doctor/migrate/undo.h"

#define ANY_BACKUP DOCTOR_BACKUPS "/migrate"

static void add_step(DoctorJournal *journal, const DoctorPlan *plan, DoctorStepKind kind,
		     const char *path)
{
	doctor_push(&journal->steps,
		    (DoctorStep){ kind, path, doctor_has(plan->driver_files, path) });
}

static DoctorJournal journal_for(const DoctorPlan *plan)
{
	DoctorJournal journal = { .root = plan->host->root,
				  .includes_shared = plan->options.include_shared,
				  .runs_uninstallers = plan->uninstallers.count > 0,
				  .kernels = plan->kernels };

	doctor_foreach (path, plan->endangered)
		add_step(&journal, plan, DOCTOR_STEP_KEEP, *path);
	doctor_foreach (edit, plan->edits)
		add_step(&journal, plan, DOCTOR_STEP_EDIT, edit->path);
	doctor_foreach (path, plan->leftovers)
		add_step(&journal, plan, DOCTOR_STEP_MOVE, *path);
	return journal;
}

static bool needs_copy(const DoctorPlan *plan, const DoctorStep *step)
{
	return step->kind != DOCTOR_STEP_MOVE || plan->uninstallers.count ||
	       !doctor_can_rename(&plan->mounts, step->path, ANY_BACKUP);
}

DoctorStrings doctor_migration_problems(const DoctorPlan *plan)
{
	DoctorJournal journal = journal_for(plan);
	DoctorRoom room = { .root = journal.root };
	const char *backups = doctor_nearest_existing(journal.root, DOCTOR_BACKUPS);
	const char *shared = doctor_why_shared(&plan->mounts, doctor_format("%s/migrate", backups));

	if (shared && !plan->options.include_shared)
		doctor_push(&room.problems, doctor_format("The backup cannot go to " DOCTOR_BACKUPS
							  " without --include-shared: %s.",
							  shared));
	doctor_room_write(&room, ANY_BACKUP, 0, 1);
	doctor_foreach (step, journal.steps) {
		DoctorSurvey size = doctor_room_remove(&room, step->path);

		if (strpbrk(step->path, "\r\n"))
			doctor_push(&room.problems,
				    doctor_format("%s has a line break in its name: rename it.",
						  step->path));
		if (needs_copy(plan, step))
			doctor_room_write(&room, ANY_BACKUP, size.bytes, size.files);
		if (step->kind == DOCTOR_STEP_EDIT) {
			doctor_room_write(&room, ANY_BACKUP, size.bytes, 1);
			doctor_room_write(&room, step->path, size.bytes, 1);
		}
	}
	doctor_room_indexes(&room, &journal);
	return doctor_room_problems(&room);
}

/* `transfer` copies or renames `path` into the backup. */
DOCTOR_MUST_CHECK static int back_up(const DoctorJournal *journal, const char *path,
				     int (*transfer)(const char *, const char *))
{
	const char *root = journal->root, *original = doctor_journal_original(journal, path);
	int result = doctor_make_folders(root, doctor_folder_name(original));

	return result ? result
		      : transfer(doctor_outside_path(root, path),
				 doctor_outside_path(root, original));
}

/* Whatever needs room is written before the host changes. */
DOCTOR_MUST_CHECK static bool make_copies(const DoctorPlan *plan, const DoctorJournal *journal)
{
	doctor_foreach (step, journal->steps)
		if (needs_copy(plan, step) &&
		    !doctor_succeeded(back_up(journal, step->path, doctor_tree_copy), "back up",
				      step->path))
			return false;
	return true;
}

DOCTOR_MUST_CHECK static bool run_uninstallers(const DoctorPlan *plan)
{
	doctor_foreach (uninstaller, plan->uninstallers) {
		int status = doctor_run(uninstaller->argv.items, NULL);
		const char *cause =
			status < 0 ? strerror(-status) : doctor_format("status %d", status);

		if (status && uninstaller->essential) {
			doctor_fail("%s failed (%s), so nothing else was touched. Stop what uses "
				    "the GPU and try again, or add --no-uninstallers",
				    uninstaller->argv.items[0], cause);
			return false;
		}
		if (status)
			doctor_print_line("%s failed (%s); its files are moved aside instead.",
					  uninstaller->argv.items[0], cause);
	}
	return true;
}

DOCTOR_MUST_CHECK static bool make_edit(const DoctorJournal *journal, const DoctorEdit *edit)
{
	const char *root = journal->root, *name = doctor_outside_path(root, edit->path);

	/* An uninstaller may have removed its own file in ld.so.conf.d. */
	if (!doctor_tree_exists(name))
		return true;
	if (!doctor_equal(doctor_read(root, edit->path), edit->old_text)) {
		doctor_fail("%s has changed since the plan was made", edit->path);
		return false;
	}

	int result = doctor_write(root, doctor_journal_edited(journal, edit->path), edit->new_text,
				  0600);

	if (!result)
		result = doctor_tree_rewrite(name, edit->new_text, name, false);
	return doctor_succeeded(result, "edit", edit->path);
}

DOCTOR_MUST_CHECK static int move_aside(const DoctorJournal *journal, const char *path)
{
	const char *root = journal->root, *name = doctor_outside_path(root, path);

	if (!doctor_tree_exists(name))
		return 0;
	if (doctor_tree_exists(doctor_outside_path(root, doctor_journal_original(journal, path))))
		return doctor_tree_remove(name);

	int result = back_up(journal, path, doctor_tree_rename);

	/* Project quotas and encrypted folders forbid a rename even within one file system. */
	if (result != -EXDEV)
		return result;
	result = back_up(journal, path, doctor_tree_copy);
	return result ? result : doctor_tree_remove(name);
}

DOCTOR_MUST_CHECK static bool take_steps(const DoctorPlan *plan, DoctorJournal *journal)
{
	if (!make_copies(plan, journal) || !run_uninstallers(plan))
		return false;
	doctor_foreach (edit, plan->edits)
		if (!make_edit(journal, edit))
			return false;
	doctor_foreach (path, plan->leftovers)
		if (!doctor_succeeded(move_aside(journal, *path), "move", *path))
			return false;
	doctor_refresh_indexes(journal);
	return doctor_succeeded(doctor_journal_set_state(journal, DOCTOR_MIGRATION_DONE),
				"complete the journal in", journal->folder);
}

bool doctor_migration_apply(const DoctorPlan *plan, DoctorJournal *journal)
{
	*journal = journal_for(plan);
	if (!doctor_succeeded(doctor_journal_begin(journal), "make a backup in", DOCTOR_BACKUPS)) {
		doctor_fail("nothing was changed");
		return false;
	}
	if (take_steps(plan, journal))
		return true;
	if (doctor_migration_undo(plan->host, journal, false) == DOCTOR_UNDONE)
		doctor_fail("the migration failed, and every file is as it was");
	else
		doctor_fail("the migration failed, and not all is back from %s; when the cause is "
			    "fixed, run 'gpu-doctor migrate --undo'",
			    journal->folder);
	return false;
}
