#include "builder/doctor/cli/guard-parts.h"

#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/move/journal.h"
#include "builder/doctor/rules/fabric-parts.h"

/* It names the driver that is to get its parts. */
#define NOTE "/run/gpu-stack-parts"

/* An upgrade keeps the parts that there are, so one that the administrator removed stays away. */
static const char *new_driver(DoctorTransaction transaction)
{
	doctor_foreach (change, transaction) {
		DoctorName name = doctor_name_parse(change->name);

		if (name.branch && !*name.part && !change->before)
			return change->after;
	}
	return NULL;
}

static const char *version_of(const DoctorHost *host, const char *driver, const char *package)
{
	return doctor_equal(package, DOCTOR_NVLSM_PACKAGE)
		       ? doctor_catalog_part(&host->offered, driver, DOCTOR_NVLSM)->version
		       : driver;
}

void doctor_guard_plan_parts(DoctorTransaction transaction)
{
	const char *driver = new_driver(transaction);
	DoctorStrings removed = { 0 };

	if (!driver)
		return;
	doctor_foreach (change, transaction)
		if (!change->after)
			doctor_push(&removed, change->name);

	const DoctorHost *host = doctor_host_without(doctor_host_gather(""), removed);
	DoctorStrings packages = doctor_fabric_packages(host, driver);

	if (!doctor_uses_dpkg(host))
		doctor_foreach (name, packages)
			printf("%s %s\n", *name, version_of(host, driver, *name));
	else if (packages.count && doctor_write("", NOTE, driver, 0644) < 0)
		fprintf(stderr, "gpu-stack: cannot write " NOTE ". Afterwards, run:\n"
				"  sudo gpu-doctor driver --install\n");
}

static bool is_unfinished(const DoctorHost *host)
{
	doctor_foreach (package, host->system.packages)
		if (package->is_unfinished && doctor_name_parse(package->name).branch)
			return true;
	return false;
}

/*
 * The parts need packages of the distribution, which only apt can find. The apt that runs this hook
 * is done with dpkg and still holds the lock, so the second one works under that.
 */
DOCTOR_MUST_CHECK static bool install(const char *driver, DoctorStrings packages)
{
	DoctorStrings words = { 0 };

	doctor_foreach (name, packages)
		doctor_push(&words, doctor_name_parse(*name).branch
					    ? doctor_format("%s=%s-*", *name, driver)
					    : *name);
	return doctor_supervise(
		doctor_command(
			"env " DOCTOR_MOVING_VARIABLE "=1 DEBIAN_FRONTEND=noninteractive "
			"NEEDRESTART_SUSPEND=1 apt-get -qq --no-remove -o Debug::NoLocking=true "
			"-o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold install",
			words),
		(DoctorStep){ 0 });
}

bool doctor_guard_add_parts(void)
{
	const char *driver = doctor_read_line("", NOTE);

	if (!driver)
		return true;

	const DoctorHost *host = doctor_host_gather("");

	/* The note waits for the run of apt that mends the driver. */
	if (is_unfinished(host) || doctor_move_is_switching())
		return true;
	unlink(NOTE);

	DoctorStrings packages = doctor_fabric_packages(host, driver);

	if (!packages.count || !doctor_equal(doctor_installed_driver(host).version, driver))
		return true;
	fprintf(stderr, "gpu-stack: adding what this machine's cards need: %s.\n",
		doctor_join(packages, ", "));
	return install(driver, packages) ||
	       !doctor_fail("driver %s is installed, but those are not; remove the cause, then run "
			    "'sudo gpu-doctor driver --install'",
			    driver);
}
