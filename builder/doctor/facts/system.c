/* Gathers the facts about the host's packages and what runs on it. */
#include <dirent.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "builder/doctor/facts/gather.h"

static const char *stanza_field(const char *stanza, const char *field)
{
	const char *value = strstr(stanza, field);

	return value ? doctor_copy(value + strlen(field), strcspn(value + strlen(field), "\n"))
		     : "";
}

static void gather_packages(DoctorHost *host)
{
	DoctorStrings marks =
		doctor_words("nvidia cuda cudnn gpu-stack linux-image -kernel- -headers libc6");
	char *next = doctor_read(host->root, "/var/lib/dpkg/status");

	while (next && *next) {
		const char *stanza = next;
		bool matters = false;

		next = strstr(stanza, "\n\n");
		if (next)
			*next++ = '\0';

		const char *name = stanza_field(stanza, "Package: ");

		doctor_foreach (mark, marks)
			matters |= doctor_contains(name, *mark);
		if (!matters)
			continue;

		const char *status = stanza_field(stanza, "\nStatus: ");

		if (!doctor_ends_with(status, "config-files") &&
		    !doctor_ends_with(status, "not-installed"))
			doctor_push(
				&host->system.packages,
				(DoctorPackage){ name, stanza_field(stanza, "\nVersion: "),
						 doctor_contains(status, " half-") ||
							 doctor_ends_with(status, " unpacked") });
	}
}

/* Every package has a licence file. Images that leave out documents still have most of the rest. */
static void gather_own_packages(DoctorHost *host)
{
	DoctorStrings *names = &host->system.own_packages;

	doctor_foreach (path, doctor_glob(host->root, DOCTOR_INSTALLED_FOLDER "/gpu-stack-*"))
		doctor_push_once(names, doctor_base_name(*path));
	doctor_foreach (path, doctor_find_files(host, "/usr/share/doc/gpu-stack-*/copyright "
						      "/usr/share/licenses/gpu-stack-*/LICENSE"))
		doctor_push_once(names, doctor_base_name(doctor_folder_name(*path)));
}

static const char *find_glibc(const DoctorHost *host)
{
	if (!*host->root)
		return gnu_get_libc_version();

	const DoctorPackage *package = doctor_host_package(host, "libc6");
	const char *file = doctor_first_file(host, "/lib64/libc-2.*.so /lib/libc-2.*.so");

	if (package || file)
		return doctor_version_find(package ? package->version : file);
	return doctor_cell(
		doctor_distro_row(&host->tables, host->system.family, host->system.release),
		"glibc");
}

static bool has_dkms_source(const DoctorHost *host)
{
	doctor_foreach (
		path, doctor_find_files(host, "/etc/yum.repos.d/*.repo /etc/zypp/repos.d/*.repo")) {
		doctor_foreach (section, doctor_split(doctor_read(host->root, *path), "[")) {
			const char *id = doctor_copy(*section, strcspn(*section, "]\n"));
			const char *enabled = doctor_setting(*section, "enabled");

			if ((*section)[strlen(id)] == ']' &&
			    (strcasestr(id, "epel") || strcasestr(id, "PackageHub")) &&
			    !doctor_has(doctor_words("0 no false False"), enabled))
				return true;
		}
	}
	return false;
}

/* zypper and dnf5 let no hook add to a transaction, and an earlier gpu-stack's hooks do not. */
static bool brings_modules(const DoctorHost *host)
{
	static const char *const hooks[] = { [DOCTOR_APT] = "/usr/lib/gpu-stack/apt-hook",
					     [DOCTOR_YUM] = "/usr/lib/gpu-stack/yum-plugin.py",
					     [DOCTOR_DNF] = "/usr/lib/gpu-stack/dnf-plugin.py" };

	return host->system.manager != DOCTOR_ZYPPER &&
	       !doctor_ends_with(doctor_resolve(host->root, "/usr/bin/dnf"), "/dnf5") &&
	       doctor_contains(doctor_read(host->root, hooks[host->system.manager]), "--modules");
}

/* A large server has thousands of processes, so each gets three system calls and no more. */
static void gather_processes(DoctorHost *host)
{
	DoctorStrings displays =
		doctor_words("X Xorg Xorg.bin Xwayland gdm gdm3 gdm-binary lightdm "
			     "sddm kdm xdm lxdm slim");
	const char *proc = doctor_resolve(host->root, "/proc");

	if (!proc)
		return;

	DIR *folder = opendir(doctor_format("%s%s", host->root, proc));

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		char path[sizeof(entry->d_name) + sizeof("/comm")], name[32] = "";

		if (entry->d_name[0] < '1' || entry->d_name[0] > '9' || entry->d_type == DT_LNK)
			continue;
		snprintf(path, sizeof(path), "%s/comm", entry->d_name);

		int file = openat(dirfd(folder), path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);

		if (file < 0)
			continue;
		if (read(file, name, sizeof(name) - 1) > 0)
			name[strcspn(name, "\n")] = '\0';
		close(file);
		host->system.sees_processes |= doctor_equal(entry->d_name, "1");
		host->system.runs_fabric_manager |= doctor_after(name, "nv-fabricmanage") != NULL;
		if (doctor_has(displays, name))
			host->system.display_server = doctor_trim(name);
	}
	closedir(folder);
}

void doctor_gather_system(DoctorHost *host)
{
	DoctorSystem *system = &host->system;
	const char *counters = doctor_read(host->root, "/proc/stat");
	const char *boot_time = counters ? strstr(counters, "btime ") : NULL;
	struct utsname names;

	system->name = doctor_read_line(host->root, "/proc/sys/kernel/hostname");
	if (!system->name)
		system->name = !*host->root && uname(&names) == 0
				       ? doctor_trim(names.nodename)
				       : doctor_read_line(host->root, "/etc/hostname");
	system->booted = boot_time ? strtoll(boot_time + strlen("btime "), NULL, 10) : 0;
	gather_packages(host);
	gather_own_packages(host);
	system->glibc = find_glibc(host);
	system->kernel_vendor =
		system->manager == DOCTOR_APT && system->family ? system->family : system->id;
	system->brings_modules = brings_modules(host);
	system->has_dkms = doctor_first_file(host, "/usr/sbin/dkms /usr/bin/dkms /sbin/dkms");
	system->has_dkms_source = has_dkms_source(host);
	if (system->place == DOCTOR_MACHINE)
		gather_processes(host);
}
