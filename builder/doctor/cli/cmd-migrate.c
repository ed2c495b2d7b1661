/* `gpu-doctor migrate` prints the plan for leaving other drivers and toolkits, carries it out, or
 * undoes it. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/lock.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/cli/migrate-packages.h"
#include "builder/doctor/migrate/apply.h"
#include "builder/doctor/migrate/print.h"
#include "builder/doctor/migrate/undo.h"
#include "builder/doctor/move/prepare.h"

#define STALE_INDEXES                                                                              \
	"the files are in place, but ldconfig or depmod failed: fix that and run it again"

const char doctor_help_migrate[] =
	"Usage: gpu-doctor migrate [OPTION...]\n"
	"Prints a plan to remove the drivers and toolkits of runfiles, and to replace those\n"
	"of other packagers.\n\n"
	"  --apply                carry it out, with a backup in " DOCTOR_BACKUPS "\n"
	"  --undo [BACKUP]        put back what the last migration, or that one, took\n"
	"  --keep WHAT            keep 'driver' or a toolkit (6.5, or its folder); repeatable\n"
	"  --without-replacement  remove the driver even if the repository has none that fits\n"
	"  --include-shared       also change file systems that other hosts may use\n"
	"  --no-uninstallers      move everything aside in place of running NVIDIA's uninstallers\n"
	"  --root DIR             work below DIR, without uninstallers\n";

typedef struct {
	DoctorMigrateOptions plan;
	const char *root, *backup;
	bool apply, undo;
} Options;

DOCTOR_MUST_CHECK static int prepare_to_change(const Options *options)
{
	const char *option = options->undo ? "--undo" : "--apply";

	if (!*options->root && geteuid() != 0)
		return doctor_fail("%s needs root: sudo gpu-doctor migrate %s", option, option);
	if (!doctor_lock(options->root))
		return DOCTOR_EXIT_FAILURE;
	doctor_share_lock();
	/* A dropped connection is no reason to stop half way. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	/* depmod writes files that every user reads. */
	umask(022);

	int result = doctor_journals_tidy(options->root);

	if (result)
		return doctor_fail("cannot tidy " DOCTOR_BACKUPS ": %s", strerror(-result));
	return *options->root ? DOCTOR_EXIT_OK : doctor_recover_packages();
}

static void remind_of_indexes(const char *root, DoctorStrings kernels)
{
	if (*root)
		doctor_print_line("Run ldconfig%s on that system.",
				  kernels.count ? " and depmod" : "");
}

static bool is_interrupted(const DoctorJournal *journal)
{
	return journal->state == DOCTOR_MIGRATION_APPLYING ||
	       journal->state == DOCTOR_MIGRATION_UNDOING;
}

DOCTOR_MUST_CHECK static int undo_journal(const Options *options, DoctorJournal *journal)
{
	if (journal->damage)
		return doctor_fail("%s; nothing was changed", journal->damage);
	if (journal->state == DOCTOR_MIGRATION_UNRECORDED)
		return doctor_fail(
			"%s has no journal, as an earlier release wrote none, so it cannot be "
			"undone. Each file is in it under its old path: move back those "
			"that you need, then run ldconfig and depmod",
			journal->folder);

	DoctorUndoResult result = doctor_migration_undo(doctor_host_gather(options->root), journal,
							options->plan.include_shared);

	if (result == DOCTOR_UNDO_FAILED)
		return doctor_fail("%s is not undone; run this again when the cause is fixed",
				   journal->folder);
	remind_of_indexes(options->root, journal->kernels);
	if (journal->runs_uninstallers)
		doctor_print_line(
			"What NVIDIA's uninstallers did to the initramfs, to services and "
			"to files that their lists lack is not undone.");
	if (journal->kernels.count)
		doctor_print_line("If the driver's module is no longer loaded, reboot.");
	if (result == DOCTOR_PARTLY_UNDONE)
		return doctor_fail("not everything was put back; the rest stays in %s",
				   journal->folder);
	if (journal->has_stale_indexes)
		return doctor_fail(STALE_INDEXES);
	doctor_print_line("Everything in %s is back in its place.", journal->folder);
	if (!*options->root && doctor_packages_replaced_at())
		doctor_print_line("Packages were replaced too. Another --undo puts those back.");
	return DOCTOR_EXIT_OK;
}

/* Of one run's two parts, the files' comes second. */
static bool replaced_packages_last(const DoctorJournal *last)
{
	struct stat status = { 0 };

	doctor_ignore_failure(last && doctor_stat("", last->folder, &status));
	return doctor_packages_replaced_at() > status.st_mtime;
}

DOCTOR_MUST_CHECK static int undo(const Options *options)
{
	DoctorJournals journals = doctor_journals_read(options->root);
	DoctorStrings names = doctor_split(options->backup, "/");
	DoctorJournal *chosen = NULL;

	doctor_foreach (journal, journals)
		if (!options->backup ||
		    (names.count &&
		     doctor_equal(doctor_base_name(journal->folder), names.items[names.count - 1])))
			chosen = journal;
	if (!options->backup && !*options->root && replaced_packages_last(chosen))
		return doctor_undo_packages();
	if (!chosen && options->backup)
		return doctor_fail("%s is not a backup in " DOCTOR_BACKUPS, options->backup);
	if (!chosen) {
		doctor_print_line("There is nothing to undo.");
		return DOCTOR_EXIT_OK;
	}
	doctor_foreach (journal, journals)
		if (journal != chosen)
			doctor_print_line("%s is of another migration, and stays.",
					  journal->folder);
	return undo_journal(options, chosen);
}

/* A plan is made from what is on the host, so that must be whole first. */
DOCTOR_MUST_CHECK static int roll_back_interrupted(const Options *options)
{
	doctor_foreach (journal, doctor_journals_read(options->root)) {
		if (!is_interrupted(journal))
			continue;
		if (journal->damage)
			return doctor_fail("%s; nothing was changed", journal->damage);
		doctor_print_line("An earlier run was interrupted. %s %s.",
				  options->apply ? "Putting back what is in"
						 : "--apply and --undo first put back what is in",
				  journal->folder);
		if (options->apply &&
		    doctor_migration_undo(doctor_host_gather(options->root), journal,
					  options->plan.include_shared) == DOCTOR_UNDO_FAILED)
			return doctor_fail(
				"%s is not undone; run this again when the cause is fixed",
				journal->folder);
	}
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int status_for_what_is_left(const DoctorPlan *plan)
{
	if (plan->left.count)
		return doctor_fail("not everything was migrated; see \"Left in place\" above");
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int apply_plan(const DoctorPlan *plan)
{
	DoctorJournal journal;

	if (!doctor_migration_apply(plan, &journal))
		return DOCTOR_EXIT_FAILURE;
	doctor_print_line("\nDone. What was moved or edited is in %s, under its old path.\n"
			  "'gpu-doctor migrate --undo' puts it back.",
			  journal.folder);
	remind_of_indexes(plan->host->root, plan->kernels);
	if (plan->removes_driver)
		doctor_print_line(
			"This host has no NVIDIA driver now: install a stack, then reboot.");
	doctor_print_remainder(plan);
	if (journal.has_stale_indexes)
		return doctor_fail(STALE_INDEXES);
	return status_for_what_is_left(plan);
}

/* Returns what keeps the plan from being carried out. Only root can tell what root may write. */
static DoctorStrings find_problems(const DoctorPlan *plan)
{
	DoctorStrings problems = { 0 };

	if (*plan->host->root || geteuid() == 0)
		problems = doctor_migration_problems(plan);
	if (problems.count && plan->uninstallers.count)
		doctor_push(&problems, "--no-uninstallers needs no copy of what is on the backup's "
				       "file system.");
	if (plan->refusal)
		doctor_push(&problems, doctor_driver_stays(plan->refusal));
	return problems;
}

static bool changes_files(const DoctorPlan *plan)
{
	return plan->uninstallers.count || plan->leftovers.count || plan->edits.count;
}

/* The packages come first, because their part has the most ways to fail. */
DOCTOR_MUST_CHECK static int apply_both(const DoctorPlan *plan, DoctorPackagePlan *packages)
{
	if (packages->move.foreign.count &&
	    doctor_apply_package_plan(plan->host, packages) != DOCTOR_EXIT_OK)
		return DOCTOR_EXIT_FAILURE;
	if (changes_files(plan))
		return apply_plan(plan);
	doctor_print_remainder(plan);
	return status_for_what_is_left(plan);
}

DOCTOR_MUST_CHECK static int follow_plan(const DoctorPlan *plan, DoctorPackagePlan *packages,
					 bool apply)
{
	if (!changes_files(plan) && !packages->move.foreign.count && !packages->problems.count) {
		doctor_print_line(plan->left.count ? "Nothing can be migrated."
						   : "There is nothing to migrate.");
		doctor_print_remainder(plan);
		return apply ? status_for_what_is_left(plan) : DOCTOR_EXIT_OK;
	}

	DoctorStrings problems = changes_files(plan) ? find_problems(plan) : (DoctorStrings){ 0 };

	doctor_foreach (problem, packages->problems)
		doctor_push(&problems, *problem);
	if (apply && !problems.count && plan->removes_driver && !*plan->host->root &&
	    !plan->options.without_replacement && !doctor_can_fetch_first_driver(plan->host))
		doctor_push(&problems,
			    "The repository's driver cannot be downloaded now; fix the cause "
			    "above.\n--without-replacement would leave this host with no driver.");
	if (!apply || !problems.count) {
		doctor_print_package_plan(packages);
		doctor_print_changes(plan);
	}
	if (apply && !problems.count)
		return apply_both(plan, packages);
	if (!apply)
		doctor_print_remainder(plan);
	doctor_print_list("In the way:", problems);
	if (apply)
		return doctor_fail("nothing was changed");
	if (problems.count)
		doctor_print_line(
			"\nNothing was changed, and --apply refuses while that is in the way.");
	else
		doctor_print_line(
			"\nNothing was changed. To carry this out, add --apply%s.",
			!*plan->host->root && geteuid() != 0
				? ", as root, who can also read the driver's list of files"
				: "");
	return DOCTOR_EXIT_OK;
}

static bool names_toolkit(const DoctorHost *host, const char *path)
{
	doctor_foreach (toolkit, host->toolkits.installed)
		if (doctor_equal(toolkit->path, path))
			return true;
	return doctor_equal(path, "/usr") && doctor_host_package(host, "nvidia-cuda-toolkit");
}

DOCTOR_MUST_CHECK static int migrate(const Options *options)
{
	if (roll_back_interrupted(options) != DOCTOR_EXIT_OK)
		return DOCTOR_EXIT_FAILURE;

	const DoctorHost *host = doctor_host_gather(options->root);

	if (host->move.is_unfinished) {
		doctor_print_line("A change of the driver is unfinished, so there is no plan yet. "
				  "--apply and --undo end it first. To do only that:\n  sudo "
				  "gpu-doctor driver --recover");
		return options->apply ? DOCTOR_EXIT_FAILURE : DOCTOR_EXIT_OK;
	}
	/* A typing mistake here would remove the very toolkit that was to stay. */
	doctor_foreach (path, options->plan.keep)
		if (!names_toolkit(host, *path))
			return doctor_usage_error("migrate", "--keep: there is no toolkit in %s",
						  *path);

	DoctorPlan plan = doctor_plan_migration(host, options->plan);
	DoctorPackagePlan packages = doctor_plan_packages(host, options->plan);

	doctor_foreach (note, packages.notes)
		doctor_push(&plan.manual_steps, *note);
	return follow_plan(&plan, &packages, options->apply);
}

int doctor_cmd_migrate(int argc, char **argv)
{
	static const struct option known[] = {
		{ "apply", no_argument, NULL, 'a' },
		{ "undo", no_argument, NULL, 'u' },
		{ "keep", required_argument, NULL, 'k' },
		{ "without-replacement", no_argument, NULL, 'w' },
		{ "include-shared", no_argument, NULL, 's' },
		{ "no-uninstallers", no_argument, NULL, 'n' },
		{ "root", required_argument, NULL, 'r' },
		{ 0 },
	};
	Options options = { .root = "", .plan.use_uninstallers = true };

	for (int option; (option = doctor_next_option(argc, argv, known)) != -1;) {
		options.apply |= option == 'a';
		options.undo |= option == 'u';
		options.plan.without_replacement |= option == 'w';
		options.plan.include_shared |= option == 's';
		options.plan.use_uninstallers &= option != 'n';
		if (option == 'r')
			options.root = doctor_root_option("migrate", optarg);
		if (option == 'k' && doctor_equal(optarg, "driver"))
			options.plan.keep_driver = true;
		else if (option == 'k')
			doctor_push(
				&options.plan.keep,
				doctor_format(*optarg == '/' ? "/%s" : DOCTOR_DEFAULT_CUDA "-%s",
					      doctor_join(doctor_split(optarg, "/"), "/")));
	}
	options.plan.use_uninstallers &= !*options.root;
	if (options.undo && optind < argc)
		options.backup = argv[optind++];
	if (optind < argc)
		return doctor_usage_error("migrate", "unexpected '%s'", argv[optind]);
	if (options.undo && (options.apply || options.plan.keep.count || options.plan.keep_driver))
		return doctor_usage_error("migrate", "--undo goes with neither --apply nor --keep");
	if ((options.apply || options.undo) && prepare_to_change(&options) != DOCTOR_EXIT_OK)
		return DOCTOR_EXIT_FAILURE;
	return options.undo ? undo(&options) : migrate(&options);
}
