/* `gpu-doctor driver` chooses this host's driver, holds it, and moves it to another version. */
#include <signal.h>
#include <unistd.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/commands.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/report/report.h"

const char doctor_help_driver[] =
	"Usage: gpu-doctor driver [VERSION] [OPTION...]\n"
	"Chooses the newest driver that fits the cards, the kernel and the installed stacks, and\n"
	"holds it. VERSION is a branch (535) or a release (535.261.03), older ones included. If a\n"
	"driver is installed, all its packages move to the chosen one in one transaction.\n\n"
	"  --module open|proprietary  take this flavour of the kernel module\n"
	"  --follow    let routine upgrades update the driver within its branch\n"
	"  --hold      stop following; alone, neither of these two moves the driver\n"
	"  --dry-run   say what would be done; needs no root\n"
	"  --yes       do not ask; implied when there is no terminal\n\n"
	"For setup.sh and the packages, which never move an installed driver:\n"
	"  --prepare   record the choice and install kernel headers\n"
	"  --refresh   rewrite the holds from what is installed and offered\n"
	"  --forget    remove the holds and the recorded choice\n";

typedef enum {
	CHOOSE,
	FOLLOW = 'f',
	HOLD = 'h',
	PREPARE = 'p',
	REFRESH = 'r',
	FORGET = 'x',
} Action;

typedef struct {
	Action action;
	DoctorPreference preference;
	bool dry_run, assume_yes;
} Options;

DOCTOR_MUST_CHECK static bool save_preference_and_holds(const DoctorHost *host,
							DoctorPreference preference)
{
	DoctorHolds holds = doctor_holds_plan(host, preference);

	return doctor_preference_write(host, preference) && doctor_holds_write(host, &holds);
}

static void print_holds(const DoctorHost *host, DoctorPreference preference)
{
	DoctorHolds holds = doctor_holds_plan(host, preference);

	if (holds.installed)
		printf("Driver %s is installed and %s.\n", doctor_driver_title(holds.driver),
		       holds.follow ? "follows the updates of its branch" : "held");
	doctor_foreach (stack, holds.stacks)
		doctor_foreach (version, stack->too_new)
			if (doctor_has(host->offered.stacks, *version))
				printf("CUDA %s needs a newer driver and is held back.\n",
				       *version);
}

/*
 * Returns the newest offered series that `driver` runs, or the newest of all if `driver` is NULL.
 * Returns NULL when there is none.
 */
static const char *stack_to_suggest(const DoctorHost *host, const char *driver)
{
	const char *series = NULL;

	doctor_foreach (version, host->offered.stacks) {
		if (!driver || doctor_choose_driver(host, doctor_words(*version), driver).fits)
			series = doctor_version_prefix(*version, 2);
	}
	return series;
}

static void suggest_install(const DoctorHost *host, const char *driver)
{
	const char *series = stack_to_suggest(host, driver), *package = NULL;

	if (series)
		package = doctor_format("gpu-stack-%s%s", series, driver ? "" : "-toolkit");
	else if (driver)
		package = doctor_driver_package(driver, "");
	if (package)
		printf("Next:\n  %s\n", doctor_install_command(host, package));
}

/* Returns why this host takes no driver of ours at all, or NULL if it takes one. */
static const char *reason_for_no_driver(const DoctorHost *host, DoctorDriver driver)
{
	DoctorRequest request = { .driver = driver };

	if (host->system.place == DOCTOR_WSL || host->driver.origin == DOCTOR_FROM_OUTSIDE)
		return "This system gets its driver from the machine that it runs on.";
	doctor_foreach (finding, doctor_check_install(host, &request).findings)
		if (finding->level == DOCTOR_REFUSE && doctor_equal(finding->id, "no-gpu"))
			return "This machine has no NVIDIA GPU, so it needs no driver.";
	return NULL;
}

static void prepare_build(const DoctorHost *host)
{
	const char *epel = doctor_epel_command(host);

	doctor_manager_install_headers(host);
	if (epel)
		printf("The driver needs dkms, which comes from EPEL. First run:\n  %s\n", epel);
}

/* Says what the first install will bring. Returns whether that is a driver that fits. */
static bool announce_choice(const DoctorHost *host, DoctorChoice choice, bool dry_run)
{
	const char *reason =
		choice.driver.version ? reason_for_no_driver(host, choice.driver) : NULL;

	if (reason || !choice.fits) {
		if (reason)
			puts(reason);
		else
			printf("No driver in the repository fits this machine.\n%s\n",
			       doctor_trim(choice.why_not));
		suggest_install(host, NULL);
		return false;
	}
	printf("Driver %s is the choice for this machine.\n", doctor_driver_title(choice.driver));
	if (!dry_run)
		prepare_build(host);
	suggest_install(host, choice.driver.version);
	return true;
}

static bool has_next_module(const DoctorHost *host)
{
	return host->kernels.next && host->kernels.next->module_path;
}

/*
 * Returns the command that installs the driver `to`, with the same parts as the driver whose
 * packages are named in `model`.
 */
static DoctorStrings move_command(const DoctorHost *host, DoctorDriver to, DoctorStrings model,
				  bool assume_yes)
{
	DoctorMove move = { .from = doctor_installed_driver(host),
			    .to = to,
			    .present = doctor_manager_driver_packages(host),
			    .assume_yes = assume_yes };

	doctor_push(&move.wanted, doctor_driver_package(to.version, ""));
	doctor_push(&move.wanted, doctor_driver_package(to.version, doctor_module_part(to.module)));
	doctor_foreach (package, model) {
		DoctorName name = doctor_name_parse(*package);

		if (!name.module)
			doctor_push_once(&move.wanted,
					 doctor_driver_package(to.version, name.part));
	}
	return doctor_manager_move_command(host, &move);
}

/* Unlike SIG_IGN, a handler is not inherited by the package manager. */
static void ignore_interrupt(int number)
{
	(void)number;
}

/* Returns whether the package manager succeeded, and reads `host` again. */
DOCTOR_MUST_CHECK static bool run_move(DoctorHost **host, DoctorStrings command)
{
	DoctorHolds none = { 0 };

	/*
	 * Only zypper needs the holds lifted. The others are told to ignore them, so there they
	 * survive an interruption.
	 */
	if ((*host)->system.manager == DOCTOR_ZYPPER && !doctor_holds_write(*host, &none))
		return false;

	int status = doctor_run(command.items, NULL);

	*host = doctor_host_gather("");

	const char *installed = doctor_installed_driver(*host).version;

	if (status == 0 && installed)
		doctor_manager_erase_other_branches(*host, installed);
	return status == 0;
}

DOCTOR_MUST_CHECK static int move_driver(DoctorHost *host, DoctorDriver to, const Options *options,
					 DoctorPreference old_preference)
{
	DoctorDriver from = doctor_installed_driver(host);
	DoctorStrings packages = doctor_manager_driver_packages(host);
	DoctorStrings command = move_command(host, to, packages, options->assume_yes);
	bool had_module = has_next_module(host);
	bool can_go_back = doctor_catalog_has(&host->offered, from);

	printf("%s from driver %s to %s.\n", options->dry_run ? "Would move" : "Moving",
	       doctor_driver_title(from), doctor_driver_title(to));
	if (!can_go_back)
		printf("The repository no longer has %s, so there is no way back to it.\n",
		       from.version);
	if (options->dry_run)
		return DOCTOR_EXIT_OK;

	signal(SIGINT, ignore_interrupt);

	/* rpm counts a failed module build as a warning, so the result is looked at as well. */
	bool succeeded = run_move(&host, command);

	if (succeeded && doctor_same_driver(doctor_installed_driver(host), to) &&
	    (!had_module || has_next_module(host))) {
		if (!save_preference_and_holds(host, options->preference))
			return DOCTOR_EXIT_FAILURE;
		print_holds(host, options->preference);
		if (host->driver.loaded)
			puts("Reboot to load it: until then, new GPU programs will not start.");
		if (can_go_back)
			printf("To go back:\n  sudo gpu-doctor driver %s --module %s\n",
			       from.version, from.module);
		return DOCTOR_EXIT_OK;
	}
	if (!doctor_same_driver(doctor_installed_driver(host), from)) {
		printf("That did not work. Going back to driver %s.\n", doctor_driver_title(from));
		doctor_ignore_failure(run_move(&host, move_command(host, from, packages, true)));
	}
	/* The command fails either way, and its message depends only on what is installed. */
	doctor_ignore_failure(save_preference_and_holds(host, old_preference));
	if (doctor_same_driver(doctor_installed_driver(host), from))
		return doctor_fail("driver %s was not installed; %s stays", to.version,
				   from.version);
	return doctor_fail("driver %s failed, and %s could not be put back; see 'gpu-doctor check'",
			   to.version, from.version);
}

DOCTOR_MUST_CHECK static int refuse_unoffered(const DoctorHost *host, DoctorPreference preference)
{
	DoctorStrings offered = { 0 };

	doctor_foreach (driver, host->offered.drivers)
		doctor_push(&offered, doctor_format("%s (%s)", driver->version, driver->module));
	return doctor_fail("the repository has no %s%sdriver%s%s; it offers %s",
			   preference.module ? preference.module : "", preference.module ? " " : "",
			   preference.version ? " " : "",
			   preference.version ? preference.version : "",
			   offered.count ? doctor_join(offered, ", ") : "none");
}

/*
 * Runs the install rules before the move. The guard would too, but under zypper or without the hook
 * only after the old driver's removal.
 */
DOCTOR_MUST_CHECK static bool passes_check(const DoctorHost *host, DoctorDriver driver)
{
	DoctorRequest request = { .driver = driver };
	DoctorReport report = doctor_check_install(host, &request);

	if (!doctor_count_findings(&report, DOCTOR_REFUSE))
		return true;
	doctor_print_findings(stderr, &report, DOCTOR_REFUSE);
	return false;
}

DOCTOR_MUST_CHECK static int choose(DoctorHost *host, const Options *options,
				    DoctorPreference old_preference)
{
	DoctorDriver installed = doctor_installed_driver(host);

	if (!doctor_exists("", DOCTOR_CATALOG))
		return doctor_fail("this machine uses no gpu-stack repository; run its setup.sh");
	if (options->dry_run)
		puts("Going by this machine's list of drivers, which a real run renews first.");
	else if (doctor_manager_update_catalog(host))
		host = doctor_host_gather("");
	else
		puts("The list of drivers could not be renewed; using the one at hand.");

	DoctorChoice choice = doctor_choose_within(host, options->preference);
	bool named = options->preference.version || options->preference.module;

	if (!choice.driver.version)
		return refuse_unoffered(host, options->preference);
	if (installed.version && !doctor_same_driver(installed, choice.driver)) {
		if (!options->dry_run && choice.fits)
			prepare_build(host);
		host = doctor_host_gather("");
		if (passes_check(host, choice.driver))
			return move_driver(host, choice.driver, options, old_preference);
		return doctor_fail("driver %s stays", installed.version);
	}
	if (!installed.version && named && !choice.fits && !passes_check(host, choice.driver))
		return doctor_fail("the choice of driver is unchanged");
	if (!options->dry_run && !save_preference_and_holds(host, options->preference))
		return DOCTOR_EXIT_FAILURE;

	bool settled = installed.version || announce_choice(host, choice, options->dry_run);

	print_holds(host, options->preference);
	return settled || choice.fits ? DOCTOR_EXIT_OK : DOCTOR_EXIT_FAILURE;
}

DOCTOR_MUST_CHECK static int forget(const DoctorHost *host)
{
	DoctorHolds none = { 0 };

	if (!doctor_preference_write(host, (DoctorPreference){ 0 }) ||
	    !doctor_holds_write(host, &none))
		return DOCTOR_EXIT_FAILURE;
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int run_action(Options *options)
{
	DoctorHost *host = doctor_host_gather("");
	DoctorPreference preference;

	if (options->action == FORGET)
		return forget(host);
	if (!doctor_preference_read(host, &preference))
		return DOCTOR_EXIT_FAILURE;
	if (options->action == CHOOSE || options->preference.version || options->preference.module)
		return choose(host, options, preference);
	if (options->action == FOLLOW || options->action == HOLD)
		preference.follow = options->preference.follow;
	if (!options->dry_run && !save_preference_and_holds(host, preference))
		return DOCTOR_EXIT_FAILURE;
	if (options->action == REFRESH)
		return DOCTOR_EXIT_OK;
	if (!doctor_installed_driver(host).version)
		announce_choice(host, doctor_standing_choice(host, preference),
				options->action != PREPARE);
	else if (options->action == PREPARE)
		prepare_build(host);
	print_holds(host, preference);
	return DOCTOR_EXIT_OK;
}

int doctor_cmd_driver(int argc, char **argv)
{
	static const struct option known[] = {
		{ "module", required_argument, NULL, 'm' },
		{ "follow", no_argument, NULL, FOLLOW },
		{ "hold", no_argument, NULL, HOLD },
		{ "dry-run", no_argument, NULL, 'n' },
		{ "yes", no_argument, NULL, 'y' },
		{ "prepare", no_argument, NULL, PREPARE },
		{ "refresh", no_argument, NULL, REFRESH },
		{ "forget", no_argument, NULL, FORGET },
		{ NULL },
	};
	Options options = { .assume_yes = !isatty(STDIN_FILENO) };

	for (int option; (option = doctor_next_option(argc, argv, known)) != -1;) {
		if (option == 'm')
			options.preference.module = optarg;
		else if (option == 'n')
			options.dry_run = true;
		else if (option == 'y')
			options.assume_yes = true;
		else if (options.action != CHOOSE && (int)options.action != option)
			return doctor_usage_error(argv[0], "give only one of --follow, --hold, "
							   "--prepare, --refresh and --forget");
		else
			options.action = option;
	}
	options.preference.follow = options.action == FOLLOW;
	options.preference.version = argv[optind];
	if (argc > optind + 1)
		return doctor_usage_error(argv[0], "unexpected argument '%s'", argv[optind + 1]);
	if (options.preference.version && !doctor_version_valid(options.preference.version))
		return doctor_usage_error(argv[0], "'%s' is no branch or version, such as 535",
					  options.preference.version);
	if (options.preference.module && !doctor_equal(options.preference.module, DOCTOR_OPEN) &&
	    !doctor_equal(options.preference.module, DOCTOR_PROPRIETARY))
		return doctor_usage_error(argv[0], "--module is 'open' or 'proprietary'");
	if ((options.action == PREPARE || options.action == REFRESH || options.action == FORGET) &&
	    (options.preference.version || options.preference.module || options.dry_run))
		return doctor_usage_error(argv[0], "--prepare, --refresh and --forget stand alone");
	if (!options.dry_run && geteuid() != 0)
		return doctor_fail("changing the driver needs root; --dry-run does not");
	return run_action(&options);
}
