/* `gpu-doctor check` says whether something may be installed, or whether the host is healthy. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/gputest/live.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/frameworks.h"
#include "builder/doctor/rules/live.h"

enum {
	/* Slurm kills a health check after a minute. */
	DEFAULT_TIME_LIMIT = 45,
	LONGEST_TIME_LIMIT = 3600
};

const char doctor_help_check[] =
	"Usage: gpu-doctor check [OPTION...]\n"
	"With --stack, --toolkit, --driver or --package: may this be installed here?\n"
	"With none of them: is what is installed healthy?\n\n"
	"  --stack VERSION    a stack with its driver: a series (8.0) or a release (8.0.27);\n"
	"                     may be repeated\n"
	"  --toolkit VERSION  a toolkit without a driver; may be repeated\n"
	"  --driver VERSION   a driver: a branch (367) or a release (367.27)\n"
	"  --module FLAVOUR   its kernel modules: open or proprietary\n"
	"  --package NAME=VERSION\n"
	"                     only room and write access for one package; may be repeated\n"
	"  --for FRAMEWORK    instead, name the stack that it needs: caffe, torch7,\n"
	"                     tensorflow-1.4, pytorch-2.3, jax, theano, numba\n"
	"  --headers RELEASE  instead, only whether that installed kernel has its headers\n"
	"  --secure-boot      instead, only whether Secure Boot accepts the installed modules\n"
	"  --live             for health, also ask each GPU through NVML: ECC errors, row\n"
	"                     remapping, NVLink fabric, PCIe link, MIG; this wakes the cards\n"
	"  --timeout SECONDS  how long --live waits for NVML (default: 45)\n"
	"  --root DIR         read /sys, /proc, /etc and the rest below DIR, and run none of it\n"
	"  --json             print the findings and the facts as JSON\n"
	"  --prometheus       print metrics for node_exporter's textfile collector\n"
	"  --quiet            print only warnings and refusals\n"
	"  --list             print every finding id\n\n"
	"GPU_STACK_IGNORE=id,id, or 'ignore = id, id' in " DOCTOR_SETTINGS_FILE ",\n"
	"turns those refusals into warnings, and warnings of vulnerable or unsupported\n"
	"releases into information. GPU_STACK_GPUS=h100,t4, or 'gpus = h100, t4' there,\n"
	"names the cards that an image is for; a health check ignores it.\n"
	"Exit status: 0 fine, 1 refused or not healthy, 2 bad usage, 3 healthy once rebooted.\n";

typedef struct {
	DoctorRequest request;
	const char *root, *framework, *kernel;
	bool only_secure_boot, has_root, live;
	int time_limit;
	/* The letter of the option that chose the output format, or 0 for text. */
	int format;
} Options;

static const char *version_argument(const char *option, const char *example, bool needs_dot)
{
	if (!doctor_version_valid(optarg) || (needs_dot && !doctor_contains(optarg, ".")))
		exit(doctor_usage_error("check", "--%s takes a version such as %s, not '%s'",
					option, example, optarg));
	return optarg;
}

static void add_package(DoctorRequest *request)
{
	const char *equals = strchr(optarg, '=');

	if (!equals || equals == optarg || !equals[1])
		exit(doctor_usage_error("check", "--package takes NAME=VERSION, not '%s'", optarg));
	request->lists_packages = true;
	doctor_push(&request->packages,
		    (DoctorIncoming){ .name = doctor_copy(optarg, equals - optarg),
				      .version = equals + 1 });
}

static void check_combination(const Options *options)
{
	const DoctorRequest *request = &options->request;
	bool names_version =
		request->stacks.count || request->toolkits.count || request->driver.version;

	if (request->driver.module && !request->driver.version && !request->stacks.count)
		exit(doctor_usage_error("check", "--module goes with --driver or --stack"));
	if (options->framework && (names_version || request->lists_packages))
		exit(doctor_usage_error("check", "--for chooses the stack itself; give it alone"));
	if (options->only_secure_boot + !!options->kernel +
		    (names_version || request->lists_packages || options->framework) >
	    1)
		exit(doctor_usage_error("check", "give --headers or --secure-boot alone"));
	if (request->lists_packages && names_version)
		exit(doctor_usage_error("check", "--package does not go with --stack, --toolkit or "
						 "--driver"));
	if (options->time_limit && !options->live)
		exit(doctor_usage_error("check", "--timeout goes with --live"));
	if (options->live && options->has_root)
		exit(doctor_usage_error("check", "--live asks this machine's GPUs, and does not go "
						 "with --root"));
	if (options->live && (names_version || request->lists_packages || options->framework ||
			      options->kernel || options->only_secure_boot))
		exit(doctor_usage_error("check",
					"--live is for the health check, and does not go with "
					"--stack, --toolkit, --driver, --package, --for, --headers "
					"or --secure-boot"));
}

static Options read_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "stack", required_argument, NULL, 's' },
		{ "toolkit", required_argument, NULL, 't' },
		{ "driver", required_argument, NULL, 'd' },
		{ "module", required_argument, NULL, 'm' },
		{ "package", required_argument, NULL, 'P' },
		{ "for", required_argument, NULL, 'f' },
		{ "headers", required_argument, NULL, 'k' },
		{ "secure-boot", no_argument, NULL, 'b' },
		{ "live", no_argument, NULL, 'L' },
		{ "timeout", required_argument, NULL, 'T' },
		{ "root", required_argument, NULL, 'r' },
		{ "json", no_argument, NULL, 'j' },
		{ "prometheus", no_argument, NULL, 'p' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "list", no_argument, NULL, 'l' },
		{ 0 },
	};
	Options options = { .root = "" };
	DoctorRequest *request = &options.request;

	for (int option; (option = doctor_next_option(argc, argv, known)) != -1;) {
		switch (option) {
		case 's':
			doctor_push(&request->stacks, version_argument("stack", "8.0", true));
			break;
		case 't':
			doctor_push(&request->toolkits, version_argument("toolkit", "8.0", true));
			break;
		case 'd':
			request->driver.version = version_argument("driver", "367.27", false);
			break;
		case 'm':
			if (!doctor_equal(optarg, DOCTOR_OPEN) &&
			    !doctor_equal(optarg, DOCTOR_PROPRIETARY))
				exit(doctor_usage_error(
					"check", "--module takes open or proprietary, not '%s'",
					optarg));
			request->driver.module = optarg;
			break;
		case 'P':
			add_package(request);
			break;
		case 'f':
			options.framework = optarg;
			break;
		case 'k':
			options.kernel = optarg;
			break;
		case 'b':
			options.only_secure_boot = true;
			break;
		case 'L':
			options.live = true;
			break;
		case 'T':
			options.time_limit = doctor_number_option("check", "--timeout", optarg, 1,
								  LONGEST_TIME_LIMIT);
			break;
		case 'r':
			options.has_root = true;
			options.root = doctor_root_option("check", optarg);
			break;
		default:
			if (options.format && options.format != option)
				exit(doctor_usage_error("check",
							"choose one of --json, --prometheus, "
							"--quiet and --list"));
			options.format = option;
		}
	}
	if (optind < argc)
		exit(doctor_usage_error("check",
					"unexpected '%s'; name a version with --stack or --driver",
					argv[optind]));
	check_combination(&options);

	/* A package's own check names the package, and so says where the modules come from. */
	DoctorName package = doctor_name_parse(getenv("GPU_STACK_PACKAGE"));

	request->names_modules = package.module != NULL;
	request->driver.prebuilt = package.prebuilt;
	return options;
}

static DoctorReport check_framework(const DoctorHost *host, const char *framework)
{
	DoctorReport report;
	const char *problem;
	int result = doctor_check_framework(host, framework, &report, &problem);

	if (result == -EINVAL)
		exit(doctor_usage_error("check", "%s", problem));
	if (result < 0)
		exit(doctor_fail("%s", problem));
	return report;
}

static DoctorReport check_health(const DoctorHost *host, const Options *options)
{
	DoctorReport report = doctor_check_health(host);
	int seconds = options->time_limit ? options->time_limit : DEFAULT_TIME_LIMIT;

	if (options->live)
		doctor_rule_live(&report, gputest_ask_nvml(host, seconds));
	return report;
}

/* Returns what alone is checked, or NULL for a whole install or the whole host. */
static const char *narrow_question(const Options *options)
{
	if (options->framework)
		return doctor_format("what %s needs", options->framework);
	if (options->kernel)
		return doctor_format("whether %s has its headers", options->kernel);
	if (options->only_secure_boot)
		return "Secure Boot";
	return options->request.lists_packages ? "the room on disk" : NULL;
}

static DoctorReport run_checks(const DoctorHost *host, const Options *options,
			       const DoctorRequest *request)
{
	if (options->framework)
		return check_framework(host, options->framework);
	if (options->kernel &&
	    !doctor_is_folder(host->root, doctor_format("/lib/modules/%s", options->kernel)))
		exit(doctor_fail("kernel %s is not in /lib/modules", options->kernel));
	if (options->kernel)
		return doctor_check_headers(host, options->kernel);
	if (options->only_secure_boot)
		return doctor_check_secure_boot(host);
	if (request)
		return doctor_check_install(host, request);
	return check_health(host, options);
}

int doctor_cmd_check(int argc, char **argv)
{
	Options options = read_options(argc, argv);
	const DoctorRequest *request = &options.request;

	if (options.format == 'l') {
		puts(doctor_join(doctor_finding_ids(), "\n"));
		return DOCTOR_EXIT_OK;
	}
	if (!request->stacks.count && !request->toolkits.count && !request->driver.version &&
	    !request->lists_packages && !options.framework)
		request = NULL;

	DoctorHost *host =
		request ? doctor_host_gather(options.root) : doctor_host_gather_real(options.root);

	if ((!request && !options.kernel) || options.format == 'j' || options.format == 'p')
		doctor_gather_health(host);
	doctor_foreach (package, options.request.packages)
		package->replaces = doctor_has(host->system.own_packages, package->name);

	DoctorReport report = run_checks(host, &options, request);

	report.only = narrow_question(&options);
	/* A health check may run every minute, and leaves no trace. */
	if (request)
		doctor_log_overrides(&report);
	if (options.format == 'j')
		doctor_print_json(stdout, &report, request);
	else if (options.format == 'p')
		doctor_print_prometheus(stdout, &report);
	else if (options.format == 'q' && request)
		doctor_print_findings(stdout, &report, DOCTOR_WARN);
	else if (options.format == 'q')
		doctor_print_levels(stdout, &report, DOCTOR_WARN);
	else
		doctor_print_text(stdout, &report, request);
	return doctor_exit_status(&report);
}
