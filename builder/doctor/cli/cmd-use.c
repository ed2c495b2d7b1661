/* `gpu-doctor use` lists the installed stacks, and chooses the default one. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/alternatives.h"

const char doctor_help_use[] =
	"Usage: gpu-doctor use [SERIES | --auto]\n"
	"Makes that CUDA the default: " DOCTOR_DEFAULT_CUDA ", the nvcc of a login shell, and the\n"
	"libraries that programs load. The choice survives installs and upgrades.\n"
	"Without arguments, it lists the stacks.\n\n"
	"  --auto  go back to the highest installed version\n";

static void print_other_default(DoctorStrings installed)
{
	const char *path = doctor_resolve("", DOCTOR_DEFAULT_CUDA);

	doctor_foreach (series, installed)
		if (doctor_is_default_series(*series))
			return;
	if (path)
		printf("The default is %s, which is not from gpu-stack.\n", path);
}

static int list_stacks(const DoctorHost *host)
{
	doctor_foreach (version, host->installed.stacks) {
		const char *series = doctor_version_prefix(*version, 2);

		printf("%c %-5s CUDA %s in %s\n", doctor_is_default_series(series) ? '*' : ' ',
		       series, *version, doctor_series_folder(series));
	}
	print_other_default(doctor_installed_series(host));
	return DOCTOR_EXIT_OK;
}

DOCTOR_MUST_CHECK static int set_default(DoctorStrings installed, const char *series)
{
	if (!doctor_set_default_series(installed, series))
		return DOCTOR_EXIT_FAILURE;
	doctor_foreach (each, installed)
		if (doctor_is_default_series(*each))
			printf("CUDA %s is the default. Shells get its settings at the next "
			       "login.\n",
			       *each);
	print_other_default(installed);
	return DOCTOR_EXIT_OK;
}

int doctor_cmd_use(int argc, char **argv)
{
	static const struct option options[] = { { "auto", no_argument, NULL, 'a' }, { NULL } };
	bool automatic = false;

	while (doctor_next_option(argc, argv, options) != -1)
		automatic = true;
	if (argc - optind > (automatic ? 0 : 1))
		return doctor_usage_error(argv[0], "unexpected argument '%s'", argv[argc - 1]);

	const char *wanted = argv[optind];

	if (wanted && !doctor_version_valid(wanted))
		return doctor_usage_error(argv[0], "'%s' is not a CUDA version, such as 9.2",
					  wanted);

	const DoctorHost *host = doctor_host_gather("");
	DoctorStrings installed = doctor_installed_series(host);
	const char *series = wanted ? doctor_version_prefix(wanted, 2) : NULL;

	if (!installed.count)
		return doctor_fail("no stack is installed");
	if (!series && !automatic)
		return list_stacks(host);
	if (series && !doctor_has(installed, series))
		return doctor_fail("CUDA %s is not installed; the choice is %s", series,
				   doctor_join(installed, ", "));
	return set_default(installed, series);
}
