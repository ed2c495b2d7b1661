#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/rules/checks.h"

const char doctor_help_use[] =
	"Usage: gpu-doctor use [SERIES | --auto]\n"
	"Makes that CUDA the default: " DOCTOR_DEFAULT_CUDA ", the nvcc of a login shell, and the\n"
	"libraries that win. The choice survives installs and upgrades. Alone, lists the "
	"stacks.\n\n"
	"  --auto  go back to the highest installed version\n";

static DoctorStrings installed_series(const DoctorHost *host)
{
	DoctorStrings series = { 0 };

	doctor_foreach (version, host->installed.stacks)
		doctor_push_once(&series, doctor_version_prefix(*version, 2));
	return series;
}

static const char *tree_of(const char *series)
{
	return doctor_format(DOCTOR_DEFAULT_CUDA "-%s", series);
}

static bool is_default(const char *series)
{
	return doctor_equal(doctor_resolve("", DOCTOR_DEFAULT_CUDA),
			    doctor_resolve("", tree_of(series)));
}

static int list_stacks(const DoctorHost *host)
{
	doctor_foreach (version, host->installed.stacks) {
		const char *series = doctor_version_prefix(*version, 2);

		printf("%c %-5s CUDA %s in %s\n", is_default(series) ? '*' : ' ', series, *version,
		       tree_of(series));
	}
	return DOCTOR_EXIT_OK;
}

/* The packages leave a folder or another's link alone, and then register no alternative. */
static int refuse_foreign_default(const char *link)
{
	return doctor_fail(DOCTOR_DEFAULT_CUDA " is %s that gpu-stack did not make, and is left "
					       "alone. Move it away, then run this again",
			   link ? doctor_format("a link to %s", link) : "a folder");
}

/* For stacks that were installed while something else stood at the link's place. */
static bool register_stack(const char *series)
{
	const char *script = doctor_format("/usr/lib/gpu-stack/cuda-%s/register", series), *said;

	return doctor_run(DOCTOR_ARGV(script), &said) == 0;
}

static int set_default(DoctorStrings installed, const char *series)
{
	const char *link = doctor_read_link("", DOCTOR_DEFAULT_CUDA), *said;

	if (link ? !doctor_equal(link, "/etc/alternatives/cuda")
		 : doctor_exists("", DOCTOR_DEFAULT_CUDA))
		return refuse_foreign_default(link);
	if (geteuid() != 0)
		return doctor_fail("changing the default needs root; for your own shell, use "
				   "'module load gpu-stack/%s'",
				   series ? series : installed.items[0]);
	doctor_foreach (each, installed)
		if (!register_stack(*each))
			return doctor_fail("update-alternatives did not accept %s", tree_of(*each));
	if (doctor_run(series ? DOCTOR_ARGV("update-alternatives", "--set", "cuda", tree_of(series))
			      : DOCTOR_ARGV("update-alternatives", "--auto", "cuda"),
		       &said) != 0)
		return doctor_fail("update-alternatives did not change " DOCTOR_DEFAULT_CUDA);
	/* The loader's cache names files through the link, and so has gone stale. */
	if (doctor_run(DOCTOR_ARGV("/sbin/ldconfig"), NULL) != 0)
		return doctor_fail("ldconfig failed, so programs may load the former libraries");
	doctor_foreach (each, installed)
		if (is_default(*each))
			printf("CUDA %s is the default. Shells get its settings at the next "
			       "login.\n",
			       *each);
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
		return doctor_usage_error(argv[0], "'%s' is no CUDA version, such as 9.2", wanted);

	const DoctorHost *host = doctor_host_gather("");
	DoctorStrings installed = installed_series(host);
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
