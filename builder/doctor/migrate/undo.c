#include "builder/doctor/migrate/undo.h"

#include <errno.h>
#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/migrate/print.h"
#include "builder/doctor/migrate/room.h"

typedef struct {
	const DoctorHost *host;
	const DoctorJournal *journal;
	DoctorMounts mounts;
	bool include_shared;
	/* The paths of the steps at which a package has a file now. */
	DoctorStrings packaged;
	/* The steps to undo, and those whose path is as it was already. */
	DOCTOR_ARRAY(const DoctorStep *) pending, needless;
	/* "path: cause" for what stays in the backup. */
	DoctorStrings left;
} Undo;

static const char *name_on_host(const Undo *undo, const char *path)
{
	return doctor_outside_path(undo->host->root, path);
}

static const char *name_in_backup(const Undo *undo, const char *path)
{
	return name_on_host(undo, doctor_journal_original(undo->journal, path));
}

DOCTOR_MUST_CHECK static bool run_tool(const char *const *argv)
{
	int status = doctor_run(argv, NULL);

	/* A system without the tool has no index to keep current. */
	if (status == -ENOENT)
		return true;
	if (status)
		doctor_fail("%s failed (%s)", argv[0],
			    status < 0 ? strerror(-status) : doctor_format("status %d", status));
	return !status;
}

void doctor_refresh_indexes(DoctorJournal *journal)
{
	if (*journal->root)
		return;

	bool refreshed = run_tool(DOCTOR_ARGV("/sbin/ldconfig"));

	doctor_foreach (release, journal->kernels)
		if (doctor_is_folder("", doctor_format("/lib/modules/%s/kernel", *release)))
			refreshed &= run_tool(DOCTOR_ARGV("/sbin/depmod", *release));
	journal->has_stale_indexes = !refreshed;
}

static bool is_packaged(const Undo *undo, const char *path)
{
	return doctor_holds_our_stack(undo->host, path) || doctor_has(undo->packaged, path);
}

static void find_packaged(Undo *undo)
{
	DoctorStrings occupied = { 0 };

	doctor_foreach (step, undo->journal->steps)
		if (step->kind != DOCTOR_STEP_EDIT &&
		    doctor_tree_exists(name_on_host(undo, step->path)))
			doctor_push(&occupied, step->path);

	DoctorStrings unowned = doctor_unpackaged(undo->host, occupied);

	doctor_foreach (path, occupied)
		if (!doctor_has(unowned, *path))
			doctor_push(&undo->packaged, *path);
}

static bool would_mix(const Undo *undo, const DoctorStep *step)
{
	return step->is_driver && doctor_has_packaged_driver(undo->host);
}

/* The edited text is recorded before the edit, so without it the file was never touched. */
static const char *edited_text(const Undo *undo, const char *path)
{
	return doctor_read(undo->host->root, doctor_journal_edited(undo->journal, path));
}

static const char *why_edit_stays(const Undo *undo, const char *path)
{
	const char *edited = edited_text(undo, path);
	struct stat now, before;

	if (lstat(name_on_host(undo, path), &now) != 0)
		return edited ? "it has been removed since" : NULL;
	if (lstat(name_in_backup(undo, path), &before) != 0 || now.st_mode != before.st_mode ||
	    now.st_uid != before.st_uid || now.st_gid != before.st_gid || !edited ||
	    now.st_size != (off_t)strlen(edited) ||
	    !doctor_equal(doctor_read(undo->host->root, path), edited))
		return "it has been edited since";
	return NULL;
}

/* Returns why the step cannot be undone, or NULL. */
static const char *why_step_stays(const Undo *undo, const DoctorStep *step)
{
	const char *path = step->path, *name = name_on_host(undo, path);
	const char *folder = doctor_resolve(undo->host->root, doctor_folder_name(path));
	const char *shared = doctor_why_shared(
		&undo->mounts,
		folder ? doctor_format("%s/%s", folder, doctor_base_name(path)) : path);

	if (shared && !undo->include_shared)
		return doctor_format("%s; add --include-shared", shared);
	if (would_mix(undo, step))
		return "a driver's packages are installed, and the two would mix; remove them "
		       "first";
	if (step->kind == DOCTOR_STEP_EDIT)
		return why_edit_stays(undo, path);
	if (!doctor_tree_exists(name))
		return NULL;
	if (is_packaged(undo, path))
		return "a package owns it now";
	/* An uninstaller, or a removal that was interrupted, leaves a part of a folder. */
	if ((undo->journal->state == DOCTOR_MIGRATION_APPLYING || step->kind == DOCTOR_STEP_KEEP) &&
	    doctor_tree_is_folder(name) && doctor_tree_is_folder(name_in_backup(undo, path)))
		return NULL;
	return "something else is there now";
}

static void sort_step(Undo *undo, const DoctorStep *step)
{
	const char *name = name_on_host(undo, step->path);
	const char *original = name_in_backup(undo, step->path);

	/* A package's file may look the same, but it goes when the package does. */
	bool is_taken = step->kind == DOCTOR_STEP_MOVE &&
			(would_mix(undo, step) || is_packaged(undo, step->path));

	if (!doctor_tree_exists(original))
		return;
	if ((!is_taken && doctor_tree_same(name, original)) ||
	    (step->kind == DOCTOR_STEP_EDIT && doctor_tree_exists(name) &&
	     !edited_text(undo, step->path))) {
		doctor_push(&undo->needless, step);
		return;
	}

	const char *why = why_step_stays(undo, step);

	if (why)
		doctor_push(&undo->left, doctor_format("%s: %s.", step->path, why));
	else
		doctor_push(&undo->pending, step);
}

static DoctorStrings find_problems(const Undo *undo)
{
	DoctorRoom room = { .root = undo->host->root };

	doctor_foreach (each, undo->pending) {
		const char *path = (*each)->path;
		const char *original = doctor_journal_original(undo->journal, path);
		DoctorSurvey size = doctor_tree_survey(name_in_backup(undo, path));

		if ((*each)->kind == DOCTOR_STEP_EDIT)
			doctor_room_remove(&room, path);
		else if (doctor_can_rename(&undo->mounts, original, path))
			size = (DoctorSurvey){ 0 };
		doctor_room_write(&room, path, size.bytes, size.files);
	}
	doctor_room_write(&room, doctor_journal_original(undo->journal, "/journal"), 0, 0);
	doctor_room_indexes(&room, undo->journal);
	return doctor_room_problems(&room);
}

/* Brings back whatever is missing at or below `path`, and overwrites nothing. */
DOCTOR_MUST_CHECK static int put_back(Undo *undo, const char *path)
{
	int result = doctor_make_folders(undo->host->root, doctor_folder_name(path));
	const char *name = name_on_host(undo, path), *original = name_in_backup(undo, path);

	if (result)
		return result;
	if (!doctor_tree_exists(name)) {
		result = doctor_tree_rename(original, name);
		return result == -EXDEV ? doctor_tree_copy(original, name) : result;
	}
	if (!doctor_tree_is_folder(name) || !doctor_tree_is_folder(original)) {
		if (!doctor_tree_same(name, original))
			doctor_push(&undo->left,
				    doctor_format("%s: something else is there now.", path));
		return 0;
	}
	doctor_foreach (child, doctor_list("", original))
		if ((result = put_back(undo, doctor_format("%s/%s", path, *child))))
			break;
	return result;
}

/* What is back leaves the backup, so that no later run brings it back a second time. */
DOCTOR_MUST_CHECK static int drop_original(const Undo *undo, const char *path)
{
	const char *original = name_in_backup(undo, path);
	const char *temporary = doctor_tree_temporary(original);
	int result = doctor_tree_remove(temporary);

	if (result || !doctor_tree_exists(original))
		return result;
	result = doctor_tree_rename(original, temporary);
	if (result == -EXDEV)
		return doctor_tree_remove(original);
	return result ? result : doctor_tree_remove(temporary);
}

DOCTOR_MUST_CHECK static int undo_step(Undo *undo, const DoctorStep *step)
{
	const char *name = name_on_host(undo, step->path);
	const char *original = name_in_backup(undo, step->path);
	size_t left = undo->left.count;
	int result;

	if (step->kind == DOCTOR_STEP_EDIT && doctor_tree_exists(name)) {
		const char *text = doctor_read("", original);

		result = text ? doctor_tree_rewrite(name, text, original, true) : -EIO;
	} else {
		result = put_back(undo, step->path);
	}
	return result || undo->left.count > left ? result : drop_original(undo, step->path);
}

/* One step that fails does not keep the others from being undone. */
DOCTOR_MUST_CHECK static bool undo_steps(Undo *undo)
{
	bool all = true;

	doctor_foreach (step, undo->journal->steps) {
		const char *name = name_on_host(undo, step->path);

		if (*name)
			all &= doctor_succeeded(doctor_tree_remove(doctor_tree_temporary(name)),
						"tidy up beside", step->path);
	}
	/* These go first, since they make room. */
	doctor_foreach (step, undo->needless)
		all &= doctor_succeeded(drop_original(undo, (*step)->path), "remove the copy of",
					(*step)->path);
	doctor_foreach (step, undo->pending)
		all &= doctor_succeeded(undo_step(undo, *step), "put back", (*step)->path);
	return all;
}

/* An unfinished migration is rolled back as far as it can be, without asking for room first. */
DOCTOR_MUST_CHECK static bool begin(const Undo *undo, DoctorJournal *journal)
{
	if (journal->state != DOCTOR_MIGRATION_DONE)
		return true;

	DoctorStrings problems = find_problems(undo);

	doctor_print_list("In the way:", problems);
	return !problems.count &&
	       doctor_succeeded(doctor_journal_set_state(journal, DOCTOR_MIGRATION_UNDOING),
				"update the journal in", journal->folder);
}

DoctorUndoResult doctor_migration_undo(const DoctorHost *host, DoctorJournal *journal,
				       bool include_shared)
{
	Undo undo = { .host = host,
		      .journal = journal,
		      .mounts = doctor_mounts_read(host->root),
		      .include_shared = include_shared || journal->includes_shared };

	find_packaged(&undo);
	/* Toolkits come back before the profiles that name them. */
	for (size_t i = journal->steps.count; i > 0; i--)
		sort_step(&undo, &journal->steps.items[i - 1]);
	if (!begin(&undo, journal))
		return DOCTOR_UNDO_FAILED;

	bool all = undo_steps(&undo);

	doctor_refresh_indexes(journal);
	doctor_print_list("Not put back:", undo.left);
	if (!all || !doctor_succeeded(undo.left.count ? doctor_journal_set_state(
								journal, DOCTOR_MIGRATION_DONE)
						      : doctor_journal_discard(journal),
				      "close the backup", journal->folder))
		return DOCTOR_UNDO_FAILED;
	return undo.left.count ? DOCTOR_PARTLY_UNDONE : DOCTOR_UNDONE;
}
