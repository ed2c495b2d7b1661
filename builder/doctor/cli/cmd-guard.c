/* `gpu-doctor guard` judges a transaction for the package managers' hooks. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/cli/guard-kernels.h"
#include "builder/doctor/cli/guard-parts.h"
#include "builder/doctor/move/move.h"
#include "builder/doctor/pkgmgr/guard.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/pkgmgr/policy.h"
#include "builder/doctor/report/report.h"

#define REFUSAL "gpu-doctor refused this transaction; nothing was changed."

const char doctor_help_guard[] =
	"Usage: gpu-doctor guard [--apt | --dnf5] [--stage | --root DIR]\n"
	"       gpu-doctor guard [--dnf5] --confirm | --add-parts\n"
	"       gpu-doctor guard --explain PACKAGE...\n"
	"       gpu-doctor guard [--apt] --hold-kernels | --modules [NAME=VERSION...]\n"
	"       gpu-doctor guard --kernels-came RELEASE...\n"
	"Checks a whole transaction for a package manager's hook, and exits with 1 to refuse it.\n"
	"Standard input has lines of 'install NAME VERSION' and 'remove NAME VERSION'.\n\n"
	"  --apt       read version 2 of apt's DPkg::Pre-Install-Pkgs protocol instead\n"
	"  --dnf5      talk to the actions plugin of dnf5 instead\n"
	"  --stage     build a new driver's modules and save the old driver for a rollback\n"
	"  --confirm   after the transaction, confirm the new driver or go back\n"
	"  --add-parts after apt has installed a driver, add the parts of the NVLink fabric\n"
	"  --explain   say why the holds exclude these driver packages, if they do\n"
	"  --root DIR  check the system below DIR\n\n"
	"For prebuilt modules. yum and dnf give the available packages as arguments, and\n"
	"may add lines of 'kernel RELEASE' to standard input:\n"
	"  --hold-kernels  pin or print the kernels that have no modules\n"
	"  --modules       fetch or print the packages that the transaction lacks\n"
	"  --kernels-came  install what was fetched, and warn of a kernel without a module\n";

/* Prints the warnings and refusals, and returns whether there is a refusal. */
static bool refuses(const char *root, DoctorTransaction transaction)
{
	DoctorReport report = doctor_guard_check(root, transaction);

	if (!report.host)
		return false;
	doctor_log_overrides(&report);
	doctor_print_findings(stderr, &report, DOCTOR_WARN);
	if (!doctor_count_findings(&report, DOCTOR_REFUSE))
		return false;
	/* Another architecture's release says nothing against this one's. */
	if (!*root && geteuid() == 0 && !doctor_has_finding(&report, DOCTOR_WRONG_ARCHITECTURE)) {
		doctor_hold_back_addons(&report);
		doctor_move_decline(transaction);
	}
	return true;
}

/*
 * Says why the holds bar a package, and returns whether they do. `asked` is what the user typed:
 * NAME, NAME=VERSION or NAME-VERSION.
 */
static bool explain(const DoctorHost *host, const DoctorHolds *holds, const char *asked)
{
	const char *version = doctor_version_find(asked);
	const char *at = version ? strstr(asked, version) : NULL;
	DoctorName name =
		doctor_name_parse(at && at != asked ? doctor_copy(asked, at - asked - 1) : asked);

	/* The number in a kmod's name is its kernel's. */
	if (!name.branch || doctor_name_parse(asked).is_kmod ||
	    !doctor_holds_bar(holds, name, version))
		return false;

	DoctorRequest request = { .driver = { version ? version : name.branch, name.module,
					      name.prebuilt },
				  .names_modules = name.module != NULL };
	DoctorReport report = doctor_check_install(host, &request);

	fprintf(stderr, "gpu-doctor: this machine's driver is %s, so %s is barred.\n",
		doctor_driver_title(holds->driver), doctor_printable(asked));
	if (doctor_count_findings(&report, DOCTOR_REFUSE))
		doctor_print_findings(stderr, &report, DOCTOR_REFUSE);
	else if (doctor_equal(name.module, holds->driver.module) &&
		 name.prebuilt != holds->driver.prebuilt)
		fprintf(stderr,
			"To change that, set 'modules = %s' in " DOCTOR_SETTINGS_FILE
			", and run:\n  sudo gpu-doctor driver %s\n",
			name.prebuilt ? "prebuilt" : "dkms", request.driver.version);
	else
		fprintf(stderr, "To change that:\n  sudo gpu-doctor driver %s%s%s\n",
			request.driver.version, name.module ? " --module " : "",
			name.module ? name.module : "");
	return true;
}

DOCTOR_MUST_CHECK static int explain_first_barred(const char *root, char **names)
{
	const DoctorHost *host = doctor_host_gather(root);
	DoctorPreference preference;

	if (!doctor_preference_read(host, &preference))
		return DOCTOR_EXIT_FAILURE;

	DoctorHolds holds = doctor_holds_plan(host, preference);

	while (holds.driver.version && *names && !explain(host, &holds, *names))
		names++;
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static bool read_transaction(int protocol, DoctorTransaction *transaction)
{
	if (protocol == 'a')
		return doctor_transaction_read_apt(stdin, transaction);
	if (protocol == '5')
		return doctor_transaction_ask_dnf5(stdin, stdout, transaction);
	return doctor_transaction_read_lines(stdin, transaction);
}

/* dnf5 would take what is printed on standard output for a command. */
DOCTOR_MUST_CHECK static bool takes_step(int step, DoctorTransaction transaction)
{
	int output = dup(STDOUT_FILENO);

	dup2(STDERR_FILENO, STDOUT_FILENO);
	doctor_search_system_folders();

	bool succeeded = step == 's' ? doctor_move_stage(transaction) : doctor_move_confirm();

	doctor_supervise_end();
	dup2(output, STDOUT_FILENO);
	close(output);
	return succeeded;
}

DOCTOR_MUST_CHECK static int take_package_step(int step, int protocol, DoctorStrings words)
{
	DoctorTransaction transaction = { 0 };
	bool reads = step == 'm' || (step == 'h' && protocol != 'a');

	if (reads && !read_transaction(protocol, &transaction))
		return doctor_usage_error("guard", "standard input is not a transaction");
	doctor_search_system_folders();
	if (step == 'h')
		return !doctor_guard_hold_kernels(transaction, words);
	/* gpu-doctor's own transaction names all that it needs. */
	if (getenv(DOCTOR_MOVING_VARIABLE))
		return DOCTOR_EXIT_OK;
	if (step == 'k')
		return !doctor_guard_kernels_came(words);
	if (step == 'p')
		return !doctor_guard_add_parts();
	if (doctor_guard_bring_modules(transaction, words)) {
		doctor_guard_plan_parts(transaction);
		return DOCTOR_EXIT_OK;
	}
	if (protocol == 'a')
		fputs(REFUSAL "\n", stderr);
	return DOCTOR_EXIT_FAILURE;
}

int doctor_cmd_guard(int argc, char **argv)
{
	static const struct option options[] = {
		{ "apt", no_argument, NULL, 'a' },
		{ "dnf5", no_argument, NULL, '5' },
		{ "stage", no_argument, NULL, 's' },
		{ "confirm", no_argument, NULL, 'c' },
		{ "explain", no_argument, NULL, 'e' },
		{ "hold-kernels", no_argument, NULL, 'h' },
		{ "modules", no_argument, NULL, 'm' },
		{ "kernels-came", no_argument, NULL, 'k' },
		{ "add-parts", no_argument, NULL, 'p' },
		{ "root", required_argument, NULL, 'r' },
		{ NULL },
	};
	DoctorTransaction transaction = { 0 };
	const char *root = "";
	int protocol = 0, step = 0;

	for (int option; (option = doctor_next_option(argc, argv, options)) != -1;) {
		if (option == 'r')
			root = doctor_root_option(argv[0], optarg);
		else if (strchr("schmkp", option))
			step = option;
		else
			protocol = option;
	}
	if (protocol == 'e')
		return explain_first_barred(root, argv + optind);
	if (step && strchr("hmkp", step) && !*root)
		return take_package_step(
			step, protocol,
			(DoctorStrings){ (const char **)argv + optind, argc - optind });
	if (optind < argc)
		return doctor_usage_error(argv[0], "unexpected argument '%s'", argv[optind]);
	if (step && (*root || geteuid() != 0))
		return doctor_usage_error(argv[0], "that step needs root, and no --root");
	if (step != 'c' && !read_transaction(protocol, &transaction))
		return doctor_usage_error(argv[0], "standard input is not a transaction");
	/* gpu-doctor's own transaction has been judged, and its caller confirms it. */
	if (getenv(DOCTOR_MOVING_VARIABLE))
		return DOCTOR_EXIT_OK;
	if (step ? takes_step(step, transaction) : !refuses(root, transaction))
		return DOCTOR_EXIT_OK;

	const char *refusal =
		step == 'c' ? "gpu-doctor could not confirm the new driver." : REFUSAL;

	if (protocol == '5')
		printf("{\"op\":\"stop\",\"args\":{\"message\":\"%s\"}}\n", refusal);
	else if (protocol == 'a')
		fprintf(stderr, "%s\n", refusal);
	return DOCTOR_EXIT_FAILURE;
}
