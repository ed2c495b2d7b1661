/* Finds which distribution and release the host runs, and which package manager that has. */
#include <string.h>

#include "builder/doctor/facts/gather.h"

static const char *release_named(const DoctorHost *host, const char *codename)
{
	doctor_foreach (row, host->tables.distros)
		if (doctor_equal(doctor_cell(row, "codename"), codename))
			return doctor_cell(row, "version");
	return NULL;
}

/*
 * Alibaba Cloud Linux 3 is "platform:al8". Others that are "like" RHEL, such as Amazon Linux 2 and
 * Anolis 23, follow no release of it, which shows in a number that RHEL has not had with
 * os-release.
 */
static const char *rhel_release(const DoctorHost *host, const char *os_release)
{
	const char *platform = doctor_setting(os_release, "PLATFORM_ID");
	const char *number =
		platform ? platform + strcspn(platform, "0123456789") : host->system.version;

	if (!doctor_version_valid(number) || !doctor_version_at_least(number, "7"))
		return NULL;
	return doctor_after(platform, "platform:el") ||
			       doctor_distro_row(&host->tables, "rhel", number)
		       ? number
		       : NULL;
}

/* A derivative numbers its releases in its own way, so its version is never taken for its parent's.
 */
static void find_family(DoctorHost *host, const char *os_release)
{
	DoctorSystem *system = &host->system;
	const char *id = system->id;
	DoctorStrings related = doctor_words(doctor_setting(os_release, "ID_LIKE"));

	system->release = system->version;
	if (doctor_has(doctor_words("ubuntu debian fedora"), id)) {
		system->family = id;
	} else if (doctor_has(doctor_words("rhel centos rocky almalinux ol scientific"), id)) {
		system->family = "rhel";
	} else if (doctor_has(doctor_words("sles sled sles_sap sle_hpc opensuse opensuse-leap"),
			      id)) {
		system->family = "suse";
	} else if (doctor_has(related, "ubuntu")) {
		system->family = "ubuntu";
		system->release =
			release_named(host, doctor_setting(os_release, "UBUNTU_CODENAME"));
	} else if (doctor_has(related, "debian")) {
		system->family = "debian";
		system->release =
			release_named(host, doctor_setting(os_release, "DEBIAN_CODENAME"));
	} else if (doctor_contains(id, "suse") || doctor_after(id, "sle") ||
		   doctor_has(related, "suse")) {
		system->family = "suse";
		system->release = NULL;
	} else {
		system->release =
			doctor_has(related, "rhel") ? rhel_release(host, os_release) : NULL;
		system->family = system->release ? "rhel" : NULL;
	}
}

/* RHEL 5 and 6 and Ubuntu 10.04 have no os-release. */
static void read_release(DoctorHost *host)
{
	DoctorSystem *system = &host->system;
	const char *path = doctor_first_file(host, "/etc/os-release /usr/lib/os-release");
	const char *text = path ? doctor_read(host->root, path) : NULL;
	const char *redhat = doctor_read_line(host->root, "/etc/redhat-release");
	const char *lsb = doctor_read(host->root, "/etc/lsb-release");

	if (text) {
		system->id = doctor_setting(text, "ID");
		system->version = doctor_setting(text, "VERSION_ID");
		system->description = doctor_setting(text, "PRETTY_NAME");
	} else if (doctor_contains(redhat, " release ")) {
		system->id = doctor_after(redhat, "Fedora") ? "fedora" : "rhel";
		system->version = doctor_version_prefix(strstr(redhat, " release ") + 9, 2);
		system->description = redhat;
	} else if (doctor_equal(doctor_setting(lsb, "DISTRIB_ID"), "Ubuntu")) {
		system->id = "ubuntu";
		system->version = doctor_setting(lsb, "DISTRIB_RELEASE");
		system->description = doctor_setting(lsb, "DISTRIB_DESCRIPTION");
	}
	if (!doctor_version_valid(system->version))
		system->version = NULL;
	find_family(host, text);
	if (!system->description && system->id)
		system->description =
			doctor_format("%s %s", system->id, system->version ? system->version : "");
}

static DoctorManager find_manager(const DoctorHost *host)
{
	const DoctorSystem *system = &host->system;

	if (doctor_equal(system->family, "rhel"))
		return system->release && doctor_version_compare(system->release, "8") < 0
			       ? DOCTOR_YUM
			       : DOCTOR_DNF;
	if (doctor_equal(system->family, "suse"))
		return DOCTOR_ZYPPER;
	if (doctor_equal(system->family, "fedora"))
		return DOCTOR_DNF;
	if (system->family || doctor_exists(host->root, "/usr/bin/apt-get"))
		return DOCTOR_APT;
	if (doctor_exists(host->root, "/usr/bin/dnf"))
		return DOCTOR_DNF;
	return doctor_exists(host->root, "/usr/bin/yum") ? DOCTOR_YUM : DOCTOR_APT;
}

void doctor_gather_distribution(DoctorHost *host)
{
	read_release(host);
	host->system.manager = find_manager(host);
}
