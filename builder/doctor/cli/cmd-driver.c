/* `gpu-doctor driver` chooses this host's driver, installs and holds it, and moves it. */
#include <unistd.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/lock.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/cli/driver-change.h"
#include "builder/doctor/cli/first-install.h"
#include "builder/doctor/move/autoremove.h"
#include "builder/doctor/move/builds.h"
#include "builder/doctor/move/condition.h"
#include "builder/doctor/move/foreign.h"
#include "builder/doctor/move/move.h"
#include "builder/doctor/move/way-back.h"
#include "builder/doctor/pkgmgr/alternatives.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/names.h"

const char doctor_help_driver[] =
	"Usage: gpu-doctor driver [VERSION] [OPTION...]\n"
	"Chooses a driver that fits the cards, the kernel and the installed stacks, and holds it.\n"
	"It prefers one with every part that the machine needs, then the longest support.\n"
	"VERSION is a branch (535) or a release (535.261.03), older ones included. If a\n"
	"driver is installed, the new modules are built first, then all its packages move in one\n"
	"transaction, and a failure puts the old driver back. A damaged driver is repaired. The\n"
	"modules are prebuilt if the repository has them for this machine's kernels.\n\n"
	"  --install   install the driver alone, with the parts that this machine needs,\n"
	"              such as the fabric manager; an installed driver stays, unless VERSION\n"
	"              or --module names another\n"
	"  --module open|proprietary  take this flavour of the kernel module\n"
	"  --follow    let routine upgrades update the driver within its branch\n"
	"  --hold      stop following; alone, neither of these two moves the driver\n"
	"  --dry-run   make the checks and say what would be done; needs no root\n"
	"  --recover   finish or undo a move that was cut off, and do nothing else\n"
	"  --yes       do not ask; implied when there is no terminal\n\n"
	"For setup.sh and the packages, which never move an installed driver:\n"
	"  --prepare   record the choice and install kernel headers\n"
	"  --refresh   rewrite the holds, and the priorities of the toolkits\n"
	"  --forget    remove the holds, the recorded choice and the copy of the last driver\n"
	"  --at-boot   with --recover, also unload a module of the other driver\n";

typedef enum {
	CHOOSE,
	FOLLOW = 'f',
	HOLD = 'h',
	PREPARE = 'p',
	REFRESH = 'r',
	FORGET = 'x',
	RECOVER = 'c',
} Action;

typedef struct {
	Action action;
	DoctorDriverOptions driver;
	bool at_boot;
} Options;

DOCTOR_MUST_CHECK static int forget(const DoctorHost *host)
{
	DoctorHolds none = { 0 };

	/* The hooks that have kept the driver so far leave with gpu-stack-release. */
	doctor_mark_driver_wanted(host);
	doctor_failed_updates_clear();
	doctor_delete(DOCTOR_PREVIOUS);
	doctor_delete(DOCTOR_REPLACED);
	if (!doctor_preference_write(host, (DoctorPreference){ 0 }) ||
	    !doctor_holds_write(host, &none))
		return DOCTOR_EXIT_FAILURE;
	return DOCTOR_EXIT_OK;
}

/* udev may have loaded the module that was on disk before the recovery. Nothing uses it yet. */
static void unload_other_driver(const DoctorHost *host)
{
	if (!host->driver.loaded || doctor_equal(host->driver.loaded, host->driver.version))
		return;
	doctor_foreach (module,
			doctor_words("nvidia_drm nvidia_modeset nvidia_peermem nvidia_uvm nvidia"))
		if (doctor_exists("", doctor_format("/sys/module/%s", *module)) &&
		    !doctor_run_quietly(DOCTOR_ARGV("rmmod", *module)))
			printf("%s is in use. Reboot once more.\n", *module);
}

/* Says which driver the host has after the recovery, which has deleted all else of the move. */
DOCTOR_MUST_CHECK static int report_recovery(const DoctorHost *host, const Options *options,
					     DoctorPreference preference)
{
	DoctorDriver driver = doctor_installed_driver(host);
	DoctorStrings kernels = { 0 };
	DoctorCondition condition;

	doctor_builds_discard();
	if (options->at_boot)
		unload_other_driver(host);
	if (!driver.version) {
		puts(host->driver.other_packages.count ? "Another packager's driver is installed."
						       : "No driver is installed.");
		return DOCTOR_EXIT_OK;
	}
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel->module_path)
			doctor_push(&kernels, kernel->release);
	if (!doctor_inspect(host, driver, (DoctorStrings){ 0 }, kernels, &condition))
		return DOCTOR_EXIT_FAILURE;
	if (condition.fault)
		return doctor_fail(
			"driver %s is damaged: %s; run 'sudo gpu-doctor driver %s --module %s'",
			driver.version, condition.fault, driver.version, driver.module);
	doctor_print_holds(host, preference);
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int run_action(const Options *options)
{
	const DoctorHost *host = doctor_host_gather("");
	DoctorPreference preference;

	if (options->action == FORGET)
		return forget(host);
	if (!doctor_preference_read(host, &preference))
		return DOCTOR_EXIT_FAILURE;
	if (options->action == RECOVER)
		return report_recovery(host, options, preference);
	if (options->action != REFRESH && host->bus.is_named && host->settings.gpus_problem)
		return doctor_fail("%s", doctor_printable(host->settings.gpus_problem));
	if (options->action == CHOOSE || options->driver.installs ||
	    options->driver.preference.version || options->driver.preference.module)
		return doctor_change_driver(host, options->driver, preference);
	if (options->action == FOLLOW || options->action == HOLD)
		preference.follow = options->driver.preference.follow;
	if (!options->driver.dry_run && !doctor_holds_save(host, preference))
		return DOCTOR_EXIT_FAILURE;
	if (options->action == REFRESH && host->system.manager == DOCTOR_ZYPPER)
		doctor_mark_driver_wanted(host);
	if (options->action == REFRESH)
		return DOCTOR_EXIT_OK;
	if (!doctor_installed_driver(host).version)
		doctor_announce_choice(host, doctor_standing_choice(host, preference),
				       options->action != PREPARE);
	else if (options->action == PREPARE && !host->driver.prebuilt)
		doctor_prepare_build(host);
	doctor_review_kept_driver(host, false);
	doctor_print_holds(host, preference);
	return DOCTOR_EXIT_OK;
}

/* Takes the lock, and ends an earlier move, before anything else is decided. */
DOCTOR_MUST_CHECK static int run_alone(const Options *options)
{
	if (!doctor_lock(""))
		return DOCTOR_EXIT_FAILURE;

	bool is_ready = options->action == RECOVER ? doctor_move_recover() : doctor_move_begin();
	int status = is_ready ? run_action(options) : DOCTOR_EXIT_FAILURE;

	doctor_supervise_end();
	return status;
}

DOCTOR_MUST_CHECK static int run(const Options *options)
{
	doctor_search_system_folders();
	if (options->action == REFRESH) {
		doctor_rank_toolkits();
		/* Halfway through a move the holds would be wrong, and its end writes them. */
		return doctor_move_is_switching() ? DOCTOR_EXIT_OK : run_action(options);
	}
	if (!options->driver.dry_run)
		return run_alone(options);
	if (doctor_move_is_switching())
		return doctor_fail("a move of the driver is unfinished; a real run ends it first");
	return run_action(options);
}

int doctor_cmd_driver(int argc, char **argv)
{
	static const struct option known[] = {
		{ "install", no_argument, NULL, 'i' },
		{ "module", required_argument, NULL, 'm' },
		{ "follow", no_argument, NULL, FOLLOW },
		{ "hold", no_argument, NULL, HOLD },
		{ "dry-run", no_argument, NULL, 'n' },
		{ "yes", no_argument, NULL, 'y' },
		{ "recover", no_argument, NULL, RECOVER },
		{ "at-boot", no_argument, NULL, 'b' },
		{ "prepare", no_argument, NULL, PREPARE },
		{ "refresh", no_argument, NULL, REFRESH },
		{ "forget", no_argument, NULL, FORGET },
		{ NULL },
	};
	Options options = { .driver.assume_yes = !isatty(STDIN_FILENO) };

	for (int option; (option = doctor_next_option(argc, argv, known)) != -1;) {
		if (option == 'm')
			options.driver.preference.module = optarg;
		else if (option == 'i')
			options.driver.installs = true;
		else if (option == 'n')
			options.driver.dry_run = true;
		else if (option == 'y')
			options.driver.assume_yes = true;
		else if (option == 'b')
			options.at_boot = true;
		else if (options.action != CHOOSE && (int)options.action != option)
			return doctor_usage_error(argv[0],
						  "give only one of --follow, --hold, "
						  "--recover, --prepare, --refresh and --forget");
		else
			options.action = option;
	}
	options.driver.preference.follow = options.action == FOLLOW;
	options.driver.sets_follow = options.action == FOLLOW || options.action == HOLD;
	options.driver.preference.version = argv[optind];
	if (argc > optind + 1)
		return doctor_usage_error(argv[0], "unexpected argument '%s'", argv[optind + 1]);
	if (options.driver.preference.version &&
	    !doctor_version_valid(options.driver.preference.version))
		return doctor_usage_error(argv[0], "'%s' is not a branch or a version, such as 535",
					  options.driver.preference.version);
	if (options.driver.preference.module &&
	    !doctor_equal(options.driver.preference.module, DOCTOR_OPEN) &&
	    !doctor_equal(options.driver.preference.module, DOCTOR_PROPRIETARY))
		return doctor_usage_error(argv[0], "--module is 'open' or 'proprietary'");
	if ((options.action == PREPARE || options.action == REFRESH || options.action == FORGET ||
	     options.action == RECOVER) &&
	    (options.driver.preference.version || options.driver.preference.module ||
	     options.driver.dry_run || options.driver.installs))
		return doctor_usage_error(
			argv[0], "--recover, --prepare, --refresh and --forget stand alone");
	if (options.at_boot && options.action != RECOVER)
		return doctor_usage_error(argv[0], "--at-boot goes with --recover");
	if (!options.driver.dry_run && geteuid() != 0)
		return doctor_fail("changing the driver needs root; --dry-run does not");
	return run(&options);
}
