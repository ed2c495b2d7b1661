/* `gpu-doctor module` shows this host's prebuilt modules, or exports some for the repository. */
#include <stdlib.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/lock.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/move/export.h"
#include "builder/doctor/move/move.h"
#include "builder/doctor/move/renewal.h"
#include "builder/doctor/report/report.h"
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/rules.h"

const char doctor_help_module[] =
	"Usage: gpu-doctor module [--driver VERSION] [--module FLAVOUR]\n"
	"       gpu-doctor module --export FILE [OPTION...]\n"
	"Shows which kernels have prebuilt modules, and whether their certificate is enrolled.\n"
	"With --export it builds the modules for 'gpu-stack build'. That needs root, dkms and\n"
	"the kernel's headers, but no GPU, and leaves this machine's driver as it is.\n\n"
	"  --export FILE     write them to FILE; in a folder, the file gets a name of its own\n"
	"  --kernel RELEASE  for this kernel, instead of the newest that has headers\n"
	"  --driver VERSION  a branch or a release, instead of this machine's driver\n"
	"  --module FLAVOUR  open or proprietary\n"
	"  --if-missing      do nothing if the repository has these modules already\n";

typedef struct {
	const char *file, *kernel;
	DoctorPreference named;
	bool if_missing;
} Options;

/* Returns a driver without a version after printing the cause. */
static DoctorDriver find_driver(const DoctorHost *host, DoctorPreference named)
{
	DoctorDriver own = doctor_installed_driver(host), found = { 0 };
	DoctorPreference preference = { 0 };

	if (!own.version && doctor_preference_read(host, &preference))
		own = doctor_standing_choice(host, preference).driver;
	if (!named.version && !named.module && own.version)
		return own;

	/* The modules are for other machines, so this one's cards have no say. */
	DoctorDrivers candidates = doctor_drivers_matching(
		host->offered.drivers, named.version ? named.version : own.version);

	doctor_foreach (driver, candidates) {
		int order =
			found.version ? doctor_version_compare(driver->version, found.version) : 1;

		if ((!named.module || doctor_equal(driver->module, named.module)) &&
		    (order > 0 ||
		     (!order &&
		      doctor_equal(driver->module, doctor_compat_default_module(driver->version)))))
			found = *driver;
	}
	if (!found.version)
		doctor_fail("the repository has no %s%sdriver%s%s",
			    named.module ? named.module : "", named.module ? " " : "",
			    named.version ? " " : "", named.version ? named.version : "");
	return found;
}

static void show_kernel(const DoctorHost *host, DoctorDriver driver, const DoctorKernel *kernel,
			const char *role)
{
	const char *name = doctor_prebuilt_package(host, driver, kernel);
	const char *state = doctor_kmods_find(host->installed.kmods, name, driver.version)
				    ? "installed"
			    : doctor_has_prebuilt(host, driver, kernel) ? "published"
									: "not published";

	printf("Kernel %s%s: %s is %s.\n", doctor_printable(kernel->release), role, name, state);
}

static void show_certificate(const DoctorHost *host)
{
	const DoctorSigningKey *key = &host->kernels.repository_key;

	if (!key->exists) {
		puts("The repository has no module key yet.");
		return;
	}
	printf("Certificate %s: %s.\n", key->certificate,
	       key->state == DOCTOR_SECURE_BOOT_OFF ? "not needed while Secure Boot is off"
						    : doctor_secure_boot_name(key->state));
	if (key->state != DOCTOR_SECURE_BOOT_ENROLLED && key->state != DOCTOR_SECURE_BOOT_PENDING) {
		puts("To enrol it for Secure Boot, run this and confirm at the console in the next "
		     "boot:");
		doctor_foreach (line, doctor_lines(doctor_enrol_command(host, key->certificate)))
			printf("  %s\n", *line);
	}
}

DOCTOR_MUST_CHECK static int show(const DoctorHost *host, const Options *options)
{
	DoctorDriver driver = find_driver(host, options->named);
	DoctorDriver installed = doctor_installed_driver(host);

	if (!driver.version)
		return DOCTOR_EXIT_FAILURE;

	bool is_installed = doctor_same_release(driver, installed);
	bool prebuilt = is_installed ? installed.prebuilt : doctor_takes_prebuilt(host, driver);

	printf("Driver %s, %s, %s %s.\n", driver.version, driver.module,
	       is_installed ? "uses" : "would use", prebuilt ? "prebuilt modules" : "DKMS");
	doctor_foreach (kernel, host->kernels.installed)
		show_kernel(host, driver, kernel,
			    kernel == host->kernels.next ? ", which boots next" : "");
	doctor_foreach (kernel, doctor_waiting_kernels(host))
		show_kernel(host, is_installed ? doctor_driver_awaited(host, kernel) : driver,
			    kernel, ", which is held back");
	show_certificate(host);
	return DOCTOR_EXIT_OK;
}

/* Returns NULL after printing the cause. */
static const DoctorKernel *find_kernel(const DoctorHost *host, const char *release)
{
	const DoctorKernel *found = NULL;
	DoctorStrings others = { 0 };

	doctor_foreach (kernel, doctor_exportable_kernels(host)) {
		doctor_push(&others, kernel->release);
		if (!release || doctor_equal(kernel->release, release))
			found = kernel;
	}
	if (!found && release)
		doctor_fail("kernel %s has no headers here%s%s; to install them:\n  %s", release,
			    others.count ? ", only " : "", doctor_join(others, " and "),
			    doctor_headers_command(host, release));
	else if (!found)
		doctor_fail("no kernel has headers here; install those of the kernel to build for");
	return found;
}

DOCTOR_MUST_CHECK static int export(const Options *options)
{
	if (!doctor_renew_catalog(doctor_host_gather("")))
		puts("The list of drivers could not be updated; using the cached one.");

	const DoctorHost *host = doctor_host_gather("");
	DoctorDriver driver = find_driver(host, options->named);
	const DoctorKernel *kernel = driver.version ? find_kernel(host, options->kernel) : NULL;

	if (!kernel)
		return DOCTOR_EXIT_FAILURE;
	driver.prebuilt = false;

	const char *package = doctor_prebuilt_package(host, driver, kernel), *file = options->file;
	struct stat status;

	if (options->if_missing &&
	    doctor_kmods_find(host->offered.kmods, package, driver.version)) {
		printf("The repository has %s %s already.\n", package, driver.version);
		return DOCTOR_EXIT_OK;
	}
	if (!doctor_catalog_has(&host->offered, driver))
		return doctor_fail("the repository no longer has this machine's driver %s; publish "
				   "it again, or name another with --driver",
				   driver.version);
	if (!host->system.has_dkms)
		return doctor_fail("building needs DKMS; first run:\n  %s",
				   doctor_install_command(host, DOCTOR_BUILD_TOOLS));
	if (stat(file, &status) == 0 && S_ISDIR(status.st_mode))
		file = doctor_format("%s%sgpu-stack-modules-%s%s.tar.gz", file,
				     doctor_ends_with(file, "/") ? "" : "/", driver.version,
				     doctor_name_parse(package).part);
	else if (stat(file, &status) == 0 && !S_ISREG(status.st_mode))
		return doctor_fail("%s is neither a file nor a folder", file);
	if (!doctor_export_modules(host, driver, kernel, file))
		return doctor_fail("nothing was exported");
	printf("Exported the %s modules of driver %s for kernel %s. On the repository's machine:\n"
	       "  gpu-stack build %s\n",
	       driver.module, driver.version, kernel->release, doctor_shell_word(file));
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int export_alone(const Options *options)
{
	if (geteuid() != 0)
		return doctor_fail("--export needs root, as DKMS does");
	if (!doctor_lock(""))
		return DOCTOR_EXIT_FAILURE;
	if (doctor_move_is_switching())
		return doctor_fail("a move of the driver is unfinished; first run 'sudo gpu-doctor "
				   "driver --recover'");

	int status = doctor_move_begin() ? export(options) : DOCTOR_EXIT_FAILURE;

	doctor_supervise_end();
	return status;
}

int doctor_cmd_module(int argc, char **argv)
{
	static const struct option known[] = {
		{ "export", required_argument, NULL, 'e' },
		{ "kernel", required_argument, NULL, 'k' },
		{ "driver", required_argument, NULL, 'd' },
		{ "module", required_argument, NULL, 'm' },
		{ "if-missing", no_argument, NULL, 'i' },
		{ NULL },
	};
	Options options = { 0 };

	for (int option; (option = doctor_next_option(argc, argv, known)) != -1;) {
		if (option == 'e')
			options.file = optarg;
		else if (option == 'k')
			options.kernel = optarg;
		else if (option == 'd')
			options.named.version = optarg;
		else if (option == 'm')
			options.named.module = optarg;
		else
			options.if_missing = true;
	}
	if (optind < argc)
		return doctor_usage_error(argv[0], "unexpected '%s'; name a version with --driver",
					  argv[optind]);
	if (options.named.version && !doctor_version_valid(options.named.version))
		return doctor_usage_error(argv[0], "'%s' is not a branch or a version, such as 535",
					  options.named.version);
	if (options.named.module &&
	    !doctor_has(doctor_words("open proprietary"), options.named.module))
		return doctor_usage_error(argv[0], "--module is 'open' or 'proprietary'");
	if (options.file ? !*options.file || doctor_after(options.file, "--")
			 : options.kernel || options.if_missing)
		return doctor_usage_error(argv[0], "give --export a file or a folder");
	if (!doctor_exists("", DOCTOR_CATALOG))
		return doctor_fail("this machine uses no gpu-stack repository; run its setup.sh");
	return options.file ? export_alone(&options) : show(doctor_host_gather(""), &options);
}
