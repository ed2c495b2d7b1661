/* `gpu-doctor migrate` prints, and with --apply carries out, the plan for leaving runfiles. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/migrate/plan.h"

#define BACKUPS "/var/backups/gpu-stack"

const char doctor_help_migrate[] =
	"Usage: gpu-doctor migrate [OPTION...]\n"
	"Prints the plan for leaving drivers and toolkits that came from runfiles.\n\n"
	"  --apply            carry it out; what is moved or edited is kept in " BACKUPS "\n"
	"  --keep TOOLKIT     leave this toolkit (6.5, or its folder) alone; may be repeated\n"
	"  --no-uninstallers  move everything aside in place of running NVIDIA's uninstallers\n"
	"  --root DIR         work below DIR, without uninstallers\n";

/* Prints one line. Paths come from the host, so control characters are masked. */
__attribute__((format(printf, 1, 2))) static void print_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	puts(doctor_printable(doctor_vformat(format, arguments)));
	va_end(arguments);
}

static void print_manual_steps(const DoctorPlan *plan)
{
	if (plan->manual_steps.count)
		print_line("Left for you:");
	doctor_foreach (task, plan->manual_steps)
		print_line("    %s", *task);
}

static void print_plan(const DoctorPlan *plan)
{
	doctor_foreach (uninstaller, plan->uninstallers)
		print_line("Uninstall %s:\n    %s", uninstaller->what,
			   doctor_join(uninstaller->argv, " "));
	if (plan->leftovers.count)
		print_line("Move aside%s:", plan->uninstallers.count ? ", if still there" : "");
	doctor_foreach (path, plan->leftovers)
		print_line("    %s", *path);
	doctor_foreach (edit, plan->edits)
		doctor_foreach (change, edit->changes)
			print_line("Edit %s:%d:\n  - %s\n  + %s", edit->path, change->line,
				   doctor_trim(change->before), doctor_trim(change->after));
}

/*
 * Returns a new folder, or NULL with errno set. Only its owner can read it, since it may come to
 * hold files from someone's home.
 */
DOCTOR_MUST_CHECK static const char *make_backup_folder(const char *root)
{
	time_t now = time(NULL);
	char date[32];

	strftime(date, sizeof(date), "%Y%m%d", localtime(&now));
	errno = -doctor_make_folders(root, BACKUPS);
	if (errno)
		return NULL;

	char *folder = doctor_format("%s/migrate-%s-XXXXXX",
				     doctor_outside_path(root, BACKUPS "/."), date);

	if (!mkdtemp(folder))
		return NULL;
	return doctor_format(BACKUPS "/%s", doctor_base_name(folder));
}

/*
 * Moves or copies `path` into the backup. `tool` is mv or cp, which cross file systems and keep
 * owners and times.
 */
DOCTOR_MUST_CHECK static bool back_up(const char *root, const char *backup, const char *path,
				      const char *tool, const char *options)
{
	const char *copy = doctor_format("%s%s", backup, path);

	return doctor_make_folders(root, doctor_folder_name(copy)) == 0 &&
	       doctor_run(DOCTOR_ARGV(tool, options, "--", doctor_outside_path(root, path),
				      doctor_outside_path(root, copy)),
			  NULL) == 0;
}

DOCTOR_MUST_CHECK static int apply_edit(const char *root, const char *backup,
					const DoctorEdit *edit)
{
	struct stat status;

	/* An uninstaller may have removed its own file in ld.so.conf.d. */
	if (!doctor_stat(root, edit->path, &status))
		return DOCTOR_EXIT_OK;
	if (!back_up(root, backup, edit->path, "cp", "-pT"))
		return doctor_fail("cannot copy %s to %s; it is unchanged", edit->path, backup);

	int result = doctor_write(root, edit->path, edit->new_text, status.st_mode & 0777);

	if (!result &&
	    lchown(doctor_outside_path(root, edit->path), status.st_uid, status.st_gid) != 0)
		result = -errno;
	if (result)
		return doctor_fail("cannot edit %s: %s", edit->path, strerror(-result));
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int run_uninstallers(const DoctorPlan *plan)
{
	doctor_foreach (uninstaller, plan->uninstallers) {
		int status = doctor_run(uninstaller->argv.items, NULL);
		const char *cause =
			status < 0 ? strerror(-status) : doctor_format("status %d", status);

		if (status && uninstaller->essential)
			return doctor_fail(
				"%s failed (%s), so nothing else was touched. Stop what uses "
				"the GPU and try again, or add --no-uninstallers",
				uninstaller->argv.items[0], cause);
		if (status)
			print_line("%s failed (%s); its files are moved aside instead.",
				   uninstaller->argv.items[0], cause);
	}
	return DOCTOR_EXIT_OK;
}

static void refresh_indexes(const DoctorPlan *plan)
{
	bool refreshed = !*plan->host->root && doctor_run(DOCTOR_ARGV("/sbin/ldconfig"), NULL) == 0;

	doctor_foreach (release, plan->kernels)
		refreshed =
			refreshed && doctor_run(DOCTOR_ARGV("/sbin/depmod", *release), NULL) == 0;
	if (!refreshed)
		print_line("Run ldconfig%s on that system.",
			   plan->kernels.count ? " and depmod" : "");
}

DOCTOR_MUST_CHECK static int apply_plan(const DoctorPlan *plan)
{
	const char *root = plan->host->root, *backup = make_backup_folder(root);
	struct stat status;

	if (!backup)
		return doctor_fail("cannot make a folder in " BACKUPS ": %s", strerror(errno));
	if (run_uninstallers(plan) != DOCTOR_EXIT_OK) {
		rmdir(doctor_outside_path(root, backup));
		return DOCTOR_EXIT_FAILURE;
	}
	doctor_foreach (edit, plan->edits)
		if (apply_edit(root, backup, edit) != DOCTOR_EXIT_OK)
			return DOCTOR_EXIT_FAILURE;
	doctor_foreach (path, plan->leftovers)
		if (lstat(doctor_outside_path(root, *path), &status) == 0 &&
		    !back_up(root, backup, *path, "mv", "-T"))
			return doctor_fail(
				"cannot move %s to %s; run this again when that is mended", *path,
				backup);
	print_line("\nDone. What was moved or edited is in %s, under its old path.", backup);
	refresh_indexes(plan);
	if (plan->removes_driver)
		print_line("This host has no NVIDIA driver now: install a stack, then reboot.");
	print_manual_steps(plan);
	return DOCTOR_EXIT_OK;
}

static bool names_toolkit(const DoctorHost *host, const char *path)
{
	doctor_foreach (toolkit, host->toolkits.installed)
		if (doctor_equal(toolkit->path, path))
			return true;
	return false;
}

int doctor_cmd_migrate(int argc, char **argv)
{
	static const struct option known[] = {
		{ "apply", no_argument, NULL, 'a' },
		{ "keep", required_argument, NULL, 'k' },
		{ "no-uninstallers", no_argument, NULL, 'n' },
		{ "root", required_argument, NULL, 'r' },
		{ 0 },
	};
	DoctorStrings keep = { 0 };
	const char *root = "";
	bool apply = false, use_uninstallers = true;

	for (int option; (option = doctor_next_option(argc, argv, known)) != -1;) {
		apply |= option == 'a';
		use_uninstallers &= option != 'n';
		if (option == 'r')
			root = doctor_root_option("migrate", optarg);
		if (option == 'k')
			doctor_push(
				&keep,
				doctor_format(*optarg == '/' ? "/%s" : DOCTOR_DEFAULT_CUDA "-%s",
					      doctor_join(doctor_split(optarg, "/"), "/")));
	}
	if (optind < argc)
		return doctor_usage_error("migrate", "unexpected '%s'", argv[optind]);

	const DoctorHost *host = doctor_host_gather(root);

	/* A typing mistake here would remove the very toolkit that was to stay. */
	doctor_foreach (path, keep)
		if (!names_toolkit(host, *path))
			return doctor_usage_error("migrate", "--keep: there is no toolkit in %s",
						  *path);

	DoctorPlan plan = doctor_plan_migration(host, keep, use_uninstallers && !*root);

	if (!plan.uninstallers.count && !plan.leftovers.count && !plan.edits.count) {
		print_line("There is nothing to migrate.");
		print_manual_steps(&plan);
		return DOCTOR_EXIT_OK;
	}
	if (apply && !*root && geteuid() != 0)
		return doctor_fail("--apply needs root: sudo gpu-doctor migrate --apply");
	print_plan(&plan);
	if (apply)
		return apply_plan(&plan);
	print_manual_steps(&plan);
	print_line("\nNothing was changed. To carry this out, add --apply%s.",
		   !*root && geteuid() != 0
			   ? ", as root, who can also read the driver's list of files"
			   : "");
	return DOCTOR_EXIT_OK;
}
