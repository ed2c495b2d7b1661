#include <stdlib.h>
#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/pkgmgr/policy.h"
#include "builder/doctor/pkgmgr/transaction.h"

const char doctor_help_guard[] =
	"Usage: gpu-doctor guard [--apt | --dnf5] [--root DIR]\n"
	"       gpu-doctor guard --explain PACKAGE...\n"
	"Judges a whole transaction for a package manager's hook, and exits with 1 to refuse it.\n"
	"Standard input has lines of 'install NAME VERSION' and 'remove NAME VERSION'.\n\n"
	"  --apt       read version 2 of apt's DPkg::Pre-Install-Pkgs protocol instead\n"
	"  --dnf5      talk to the actions plugin of dnf5 instead\n"
	"  --explain   say why the holds bar these driver packages, if they do\n"
	"  --root DIR  judge the system below DIR\n";

typedef struct {
	DoctorRequest request;
	/* For the same packages at the versions they have now. */
	DoctorRequest present;
	bool only_upgrades;
} Question;

static bool is_toolkit_part(DoctorName name, const char *version)
{
	return doctor_equal(doctor_version_prefix(version, 2), name.series) &&
	       doctor_equal(name.part, "-runtime");
}

/* Returns whether the package is one that the rules have a word about. */
static bool ask_about(DoctorRequest *request, DoctorName name, const char *version)
{
	if (!doctor_version_valid(version))
		return false;
	if (name.module)
		request->driver = (DoctorDriver){ version, name.module };
	else if (name.series && !*name.part)
		doctor_push(&request->stacks, version);
	else if (name.series && is_toolkit_part(name, version))
		doctor_push(&request->toolkits, version);
	else
		return false;
	return true;
}

/* rpm measures the disk itself; dpkg runs into its end halfway through. */
static long long installed_size(const char *deb)
{
	const char *kibibytes;

	doctor_run(DOCTOR_ARGV("dpkg-deb", "--field", deb, "Installed-Size"), &kibibytes);
	return strtoll(kibibytes, NULL, 10) * 1024;
}

static Question question_for(DoctorTransaction transaction)
{
	Question question = { .request.whole_transaction = true, .only_upgrades = true };
	DoctorRequest *request = &question.request;

	doctor_foreach (change, transaction) {
		DoctorName name = doctor_name_parse(change->name);

		doctor_push(change->after ? &request->added : &request->removed, change->name);
		/* A reinstall or a new release of the same version changes nothing that matters. */
		if (!change->after || doctor_equal(change->before, change->after))
			continue;
		if (name.series && !change->before && change->deb)
			request->bytes_needed += installed_size(change->deb);
		if (ask_about(request, name, change->after) &&
		    !ask_about(&question.present, name, change->before))
			question.only_upgrades = false;
	}
	return question;
}

/* An upgrade is not to fail over what is wrong with the host already. */
static DoctorReport without_old_troubles(DoctorReport report, const DoctorRequest *present)
{
	DoctorReport fresh = { .host = report.host };
	DoctorStrings old = { 0 };

	doctor_foreach (finding, doctor_check_install(report.host, present).findings)
		doctor_push(&old, doctor_format("%s %d", finding->id, finding->level));
	doctor_foreach (finding, report.findings)
		if (!doctor_has(old, doctor_format("%s %d", finding->id, finding->level)))
			doctor_push(&fresh.findings, *finding);
	return fresh;
}

static bool refuses(const char *root, DoctorTransaction transaction)
{
	Question question = question_for(transaction);
	const DoctorRequest *request = &question.request;

	if (!request->driver.version && !request->stacks.count && !request->toolkits.count)
		return false;

	DoctorReport report = doctor_check_install(doctor_host_gather(root), request);

	if (question.only_upgrades)
		report = without_old_troubles(report, &question.present);
	doctor_log_overrides(&report);
	doctor_print_findings(stderr, &report, DOCTOR_WARN);
	return doctor_count_findings(&report, DOCTOR_REFUSE) > 0;
}

static bool is_barred(const DoctorHolds *holds, DoctorName name, const char *version)
{
	if (!doctor_equal(name.branch, doctor_version_prefix(holds->driver.version, 1)))
		return !holds->installed;
	return (name.module && !doctor_equal(name.module, holds->driver.module)) ||
	       (version && !holds->follow && !doctor_equal(version, holds->driver.version));
}

/* `asked` is as typed: a name, NAME=VERSION or NAME-VERSION. Returns whether it is barred. */
static bool explain(const DoctorHost *host, const DoctorHolds *holds, const char *asked)
{
	const char *version = doctor_version_find(asked);
	const char *at = version ? strstr(asked, version) : NULL;
	DoctorName name =
		doctor_name_parse(at && at != asked ? doctor_copy(asked, at - asked - 1) : asked);

	if (!name.branch || !is_barred(holds, name, version))
		return false;

	DoctorRequest request = { .driver = { version ? version : name.branch, name.module } };
	DoctorReport report = doctor_check_install(host, &request);

	fprintf(stderr, "gpu-doctor: this machine's driver is %s, so %s is barred.\n",
		doctor_driver_title(holds->driver), doctor_printable(asked));
	if (doctor_count_findings(&report, DOCTOR_REFUSE))
		doctor_print_findings(stderr, &report, DOCTOR_REFUSE);
	else
		fprintf(stderr, "To change that:\n  sudo gpu-doctor driver %s%s%s\n",
			request.driver.version, name.module ? " --module " : "",
			name.module ? name.module : "");
	return true;
}

static int explain_first_barred(const char *root, char **names)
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

int doctor_cmd_guard(int argc, char **argv)
{
	static const struct option options[] = {
		{ "apt", no_argument, NULL, 'a' },
		{ "dnf5", no_argument, NULL, '5' },
		{ "explain", no_argument, NULL, 'e' },
		{ "root", required_argument, NULL, 'r' },
		{ NULL },
	};
	static const char refusal[] = "gpu-doctor refused this transaction; nothing was changed.";
	DoctorTransaction transaction = { 0 };
	const char *root = "";
	int protocol = 0;

	for (int option; (option = doctor_next_option(argc, argv, options)) != -1;) {
		if (option == 'r')
			root = doctor_root_option(argv[0], optarg);
		else
			protocol = option;
	}
	if (protocol == 'e')
		return explain_first_barred(root, argv + optind);
	if (optind < argc)
		return doctor_usage_error(argv[0], "unexpected argument '%s'", argv[optind]);
	if (!(protocol == 'a'	? doctor_transaction_read_apt(stdin, &transaction)
	      : protocol == '5' ? doctor_transaction_ask_dnf5(stdin, stdout, &transaction)
				: doctor_transaction_read_lines(stdin, &transaction)))
		return doctor_usage_error(argv[0], "standard input is no transaction");
	if (!refuses(root, transaction))
		return DOCTOR_EXIT_OK;
	if (protocol == '5')
		printf("{\"op\":\"stop\",\"args\":{\"message\":\"%s\"}}\n", refusal);
	else if (protocol == 'a')
		fprintf(stderr, "%s\n", refusal);
	return DOCTOR_EXIT_FAILURE;
}
