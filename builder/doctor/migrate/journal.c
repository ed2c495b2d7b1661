#include "builder/doctor/migrate/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/migrate/trees.h"

#define HEADING "gpu-doctor migration, format 1"
/* A backup has this name while it is being made or removed. */
#define UNFINISHED DOCTOR_BACKUPS "/.migrate-unfinished"

static const char *const journal_names[] = {
	[DOCTOR_MIGRATION_APPLYING] = "journal.applying",
	[DOCTOR_MIGRATION_DONE] = "journal",
	[DOCTOR_MIGRATION_UNDOING] = "journal.undoing",
};

static const char *const step_names[] = {
	[DOCTOR_STEP_KEEP] = "keep",
	[DOCTOR_STEP_EDIT] = "edit",
	[DOCTOR_STEP_MOVE] = "move",
};

static const char *journal_path(const DoctorJournal *journal, DoctorMigrationState state)
{
	return doctor_format("%s/%s", journal->folder, journal_names[state]);
}

const char *doctor_journal_original(const DoctorJournal *journal, const char *path)
{
	return doctor_format("%s%s", journal->folder, path);
}

const char *doctor_journal_edited(const DoctorJournal *journal, const char *path)
{
	return doctor_format("%s/edited%s", journal->folder, path);
}

static bool is_plain_path(const char *path)
{
	const char *closed = doctor_format("%s/", path);

	return *path == '/' && !strstr(closed, "//") && !strstr(closed, "/./") &&
	       !strstr(closed, "/../");
}

DOCTOR_MUST_CHECK static bool read_line(DoctorJournal *journal, const char *line)
{
	const char *of_driver = doctor_after(line, "driver ");

	for (size_t kind = 0; kind < DOCTOR_COUNT(step_names); kind++) {
		const char *path = doctor_after(of_driver ? of_driver : line,
						doctor_format("%s ", step_names[kind]));

		if (path) {
			doctor_push(&journal->steps, (DoctorStep){ kind, path, of_driver != NULL });
			return is_plain_path(path);
		}
	}
	if (doctor_after(line, "number "))
		journal->number = strtol(doctor_after(line, "number "), NULL, 10);
	else if (doctor_after(line, "kernel "))
		doctor_push(&journal->kernels, doctor_after(line, "kernel "));
	else if (doctor_equal(line, "shared"))
		journal->includes_shared = true;
	else if (doctor_equal(line, "uninstallers"))
		journal->runs_uninstallers = true;
	else
		return false;
	return true;
}

static void read_journal(DoctorJournal *journal)
{
	const char *path = journal_path(journal, journal->state);
	DoctorStrings lines = doctor_lines(doctor_read(journal->root, path));

	if (lines.count < 2 || !doctor_equal(lines.items[0], HEADING))
		journal->damage =
			doctor_format("%s is not a journal that this release can read", path);
	else if (!doctor_equal(lines.items[lines.count - 1], "end"))
		journal->damage = doctor_format("%s is cut short", path);
	for (size_t i = 1; !journal->damage && i + 1 < lines.count; i++)
		if (!read_line(journal, lines.items[i]))
			journal->damage = doctor_format("%s:%zu: this is not a step of a migration",
							path, i + 1);
}

/* A damaged journal may be the latest, and so it must not be passed over. */
static int compare_journals(const void *a, const void *b)
{
	const DoctorJournal *one = a, *other = b;

	if (!one->damage != !other->damage)
		return one->damage ? 1 : -1;
	if (one->number != other->number)
		return one->number < other->number ? -1 : 1;
	return strcmp(one->folder, other->folder);
}

DoctorJournals doctor_journals_read(const char *root)
{
	DoctorJournals journals = { 0 };

	doctor_foreach (folder, doctor_glob(root, DOCTOR_BACKUPS "/migrate-*")) {
		DoctorJournal journal = { .root = root, .folder = *folder };

		while (journal.state != DOCTOR_MIGRATION_UNRECORDED &&
		       !doctor_exists(root, journal_path(&journal, journal.state)))
			journal.state++;
		if (journal.state != DOCTOR_MIGRATION_UNRECORDED)
			read_journal(&journal);
		if (doctor_is_folder(root, *folder))
			doctor_push(&journals, journal);
	}
	if (journals.count)
		qsort(journals.items, journals.count, sizeof(*journals.items), compare_journals);
	return journals;
}

int doctor_journals_tidy(const char *root)
{
	return doctor_tree_remove(doctor_outside_path(root, UNFINISHED));
}

static const char *journal_text(const DoctorJournal *journal)
{
	DoctorStrings lines = { 0 };

	doctor_push(&lines, doctor_format(HEADING "\nnumber %ld", journal->number));
	if (journal->includes_shared)
		doctor_push(&lines, "shared");
	if (journal->runs_uninstallers)
		doctor_push(&lines, "uninstallers");
	doctor_foreach (release, journal->kernels)
		doctor_push(&lines, doctor_format("kernel %s", *release));
	doctor_foreach (step, journal->steps)
		doctor_push(&lines, doctor_format("%s%s %s", step->is_driver ? "driver " : "",
						  step_names[step->kind], step->path));
	doctor_push(&lines, "end\n");
	return doctor_join(lines, "\n");
}

int doctor_journal_begin(DoctorJournal *journal)
{
	const char *root = journal->root;
	time_t now = time(NULL);
	char date[32];
	int result = doctor_make_folders(root, DOCTOR_BACKUPS);

	journal->number = 1;
	doctor_foreach (earlier, doctor_journals_read(root))
		if (earlier->number >= journal->number)
			journal->number = earlier->number + 1;
	journal->state = DOCTOR_MIGRATION_APPLYING;
	journal->folder = UNFINISHED;
	/* Only its owner can read it, since it may come to hold files from someone's home. */
	if (!result && mkdir(doctor_outside_path(root, UNFINISHED), 0700) != 0)
		result = -errno;
	if (!result)
		result = doctor_write(root, journal_path(journal, journal->state),
				      journal_text(journal), 0600);
	strftime(date, sizeof(date), "%Y%m%d", localtime(&now));
	for (long n = journal->number; !result && doctor_exists(root, journal->folder); n++)
		journal->folder = doctor_format(DOCTOR_BACKUPS "/migrate-%s-%ld", date, n);
	if (!result)
		result = doctor_tree_rename(doctor_outside_path(root, UNFINISHED),
					    doctor_outside_path(root, journal->folder));
	if (result)
		doctor_ignore_failure(doctor_journals_tidy(root));
	return result;
}

int doctor_journal_set_state(DoctorJournal *journal, DoctorMigrationState state)
{
	const char *root = journal->root;
	const char *name = doctor_outside_path(root, journal_path(journal, state));
	int result = doctor_tree_rename(
		doctor_outside_path(root, journal_path(journal, journal->state)), name);

	if (doctor_tree_exists(name))
		journal->state = state;
	return result;
}

int doctor_journal_discard(const DoctorJournal *journal)
{
	const char *root = journal->root, *folder = doctor_outside_path(root, journal->folder);
	int result = doctor_tree_rename(folder, doctor_outside_path(root, UNFINISHED));

	/* An overlay does not rename a folder of a lower layer. */
	if (result == -EXDEV)
		result = doctor_tree_remove(folder);
	if (!result)
		result = doctor_journals_tidy(root);
	/* This fails, as it should, while there are other backups. */
	rmdir(doctor_outside_path(root, DOCTOR_BACKUPS));
	return result;
}
