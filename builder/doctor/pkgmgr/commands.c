#include "builder/doctor/pkgmgr/commands.h"

#include <stdio.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/names.h"
#include "builder/doctor/rules/checks.h"

#define APT_SOURCE "/etc/apt/sources.list.d/gpu-stack.list"

/* yum 3 ignores a -q that is joined to another option, and complains of it. */
static const char *const install_commands[] = {
	[DOCTOR_APT] = "env DEBIAN_FRONTEND=noninteractive apt-get -qq --no-remove "
		       "--no-install-recommends install",
	[DOCTOR_YUM] = "yum -q -y install",
	[DOCTOR_DNF] = "dnf -qy install",
	[DOCTOR_ZYPPER] = "zypper --quiet --non-interactive install --no-recommends",
};

static const char *const catalog_commands[] = {
	[DOCTOR_APT] = "apt-get -qq --no-remove --only-upgrade install gpu-stack-catalog",
	[DOCTOR_YUM] = "yum -q -y --disablerepo=* --enablerepo=gpu-stack "
		       "--setopt=gpu-stack.metadata_expire=0 update gpu-stack-catalog",
	[DOCTOR_DNF] = "dnf -qy --refresh --repo=gpu-stack upgrade gpu-stack-catalog",
	[DOCTOR_ZYPPER] = "zypper --quiet --non-interactive update gpu-stack-catalog",
};

/* Runs `line`, split at blanks. Its standard output is dropped, but its errors are shown. */
DOCTOR_MUST_CHECK static bool run_line(const char *line)
{
	const char *dropped;

	return doctor_run(doctor_words(line).items, &dropped) == 0;
}

/* apt prints a failure itself, and the index that it already has may still be enough. */
static void update_apt_index(const char *options)
{
	doctor_ignore_failure(run_line(doctor_format("apt-get -qq update %s", options)));
}

bool doctor_manager_is_apt_1_0(const DoctorHost *host)
{
	return doctor_glob(host->root, "/usr/lib/x86_64-linux-gnu/libapt-pkg.so.4.*").count > 0;
}

bool doctor_manager_update_catalog(const DoctorHost *host)
{
	if (host->system.manager == DOCTOR_APT && doctor_exists("", APT_SOURCE))
		update_apt_index("-o Dir::Etc::SourceList=" APT_SOURCE
				 " -o Dir::Etc::SourceParts=- -o APT::Get::List-Cleanup=0");
	return run_line(catalog_commands[host->system.manager]);
}

static DoctorStrings installed_debs(void)
{
	DoctorStrings names = { 0 };
	const char *listing;

	doctor_ignore_failure(doctor_run(
		DOCTOR_ARGV("dpkg-query", "-W", "-f", "${Package} ${Status}\n"), &listing));
	doctor_foreach (line, doctor_lines(listing))
		if (**line && !doctor_ends_with(*line, " not-installed") &&
		    !doctor_ends_with(*line, " config-files"))
			doctor_push(&names, doctor_words(*line).items[0]);
	return names;
}

static DoctorStrings installed_rpms_of_ours(void)
{
	const char *listing;

	doctor_ignore_failure(doctor_run(
		DOCTOR_ARGV("rpm", "-qa", "--qf", "%{NAME}\n", "gpu-stack-*"), &listing));
	return doctor_words(listing);
}

static DoctorStrings missing_headers(const DoctorHost *host)
{
	bool debian = host->system.manager == DOCTOR_APT;
	DoctorStrings debs = debian ? installed_debs() : (DoctorStrings){ 0 }, missing = { 0 };

	doctor_foreach (kernel, host->kernels.installed) {
		DoctorStrings packages = doctor_header_packages(host, kernel->release);

		for (size_t i = kernel->has_headers ? 1 : 0; i < packages.count; i++) {
			const char *name = packages.items[i];

			if (debian ? !doctor_has(debs, name)
				   : !run_line(doctor_format("rpm -q --whatprovides %s", name)))
				doctor_push_once(&missing, name);
		}
	}
	return missing;
}

void doctor_manager_install_headers(const DoctorHost *host)
{
	DoctorStrings missing = missing_headers(host);

	/* A fresh image has no index, and so would not find dkms either. */
	if (host->system.manager == DOCTOR_APT && (missing.count || !host->system.has_dkms))
		update_apt_index("");
	/* They are installed one by one, since those of an old kernel may have left the archive. */
	doctor_foreach (name, missing) {
		printf("Installing %s.\n", *name);
		if (!run_line(
			    doctor_format("%s %s", install_commands[host->system.manager], *name)))
			printf("%s could not be installed. A kernel without headers gets no NVIDIA "
			       "module.\n",
			       *name);
	}
}

DoctorStrings doctor_manager_driver_packages(const DoctorHost *host)
{
	DoctorStrings ours = { 0 };
	DoctorStrings installed =
		host->system.manager == DOCTOR_APT ? installed_debs() : installed_rpms_of_ours();

	doctor_foreach (name, installed)
		if (doctor_name_parse(*name).branch)
			doctor_push_once(&ours, *name);
	return ours;
}

void doctor_manager_erase_other_branches(const DoctorHost *host, const char *version)
{
	if (host->system.manager != DOCTOR_DNF)
		return;
	doctor_foreach (name, doctor_manager_driver_packages(host))
		if (!doctor_equal(doctor_name_parse(*name).branch,
				  doctor_version_prefix(version, 1)))
			doctor_ignore_failure(run_line(
				doctor_format("dnf -qy --disablerepo=* remove %s", *name)));
}

/* Returns the names as words of a command line, each with a prefix and a suffix. */
static const char *join_names(DoctorStrings names, const char *prefix, const char *suffix)
{
	const char *words = "";

	doctor_foreach (name, names)
		words = doctor_format("%s %s%s%s", words, prefix, *name, suffix);
	return words;
}

static bool is_downgrade(const DoctorMove *move)
{
	return move->from.version &&
	       doctor_version_compare(move->to.version, move->from.version) < 0;
}

static const char *yum_move(const DoctorMove *move, DoctorStrings leaving, const char *coming)
{
	bool back = is_downgrade(move);

	if (!leaving.count)
		return doctor_format("%s %s", back ? "downgrade" : "install", coming);
	/*
	 * Unlike `yum shell`, swap does not go on to the removal when it cannot find the rest. It
	 * installs an earlier version only of a package that it also removes.
	 */
	return doctor_format("swap -- remove %s -- install %s",
			     join_names(back ? move->present : leaving, "", ""), coming);
}

/*
 * apt 1.0 downgrades under -y only with --force-yes, which also accepts unsigned packages. An empty
 * answer takes each question's default instead: yes to going on, and no to those.
 */
static DoctorStrings apt_move(const DoctorHost *host, const DoctorMove *move, DoctorStrings leaving)
{
	const char *coming = join_names(move->wanted, "", doctor_format("=%s-*", move->to.version));
	const char *options = move->assume_yes ? "-y" : "";
	bool downgrades = doctor_has(move->present, doctor_driver_package(move->to.version, "")) &&
			  is_downgrade(move);
	DoctorStrings command = { 0 };

	if (move->assume_yes && downgrades && doctor_manager_is_apt_1_0(host)) {
		doctor_push(&command, "sh");
		doctor_push(&command, "-c");
		doctor_push(&command, "echo | \"$0\" \"$@\"");
		options = "-o APT::Get::Assume-Yes=false";
	}

	/* allow-downgrades is given as a setting, because apt 1.0 rejects the option. */
	const char *line =
		doctor_format("apt-get %s -o APT::Get::allow-downgrades=true install %s %s",
			      options, coming, join_names(leaving, "", "-"));

	doctor_foreach (word, doctor_words(line))
		doctor_push(&command, *word);
	return command;
}

DoctorStrings doctor_manager_move_command(const DoctorHost *host, const DoctorMove *move)
{
	const char *version = move->to.version, *yes = move->assume_yes ? "-y" : "";
	const char *rpms = join_names(move->wanted, "", doctor_format("-%s", version));
	DoctorStrings leaving = { 0 };

	doctor_foreach (name, move->present)
		if (!doctor_has(move->wanted, *name))
			doctor_push(&leaving, *name);
	switch (host->system.manager) {
	case DOCTOR_APT:
		return apt_move(host, move, leaving);
	case DOCTOR_YUM:
		return doctor_words(doctor_format("yum %s --disableexcludes=gpu-stack "
						  "--setopt=skip_missing_names_on_install=0 %s",
						  yes, yum_move(move, leaving, rpms)));
	case DOCTOR_DNF:
		return doctor_words(doctor_format(
			"dnf %s --setopt=disable_excludes=gpu-stack install --allowerasing %s", yes,
			rpms));
	default:
		return doctor_words(
			doctor_format("zypper %s install --oldpackage -- %s %s",
				      move->assume_yes ? "--non-interactive" : "",
				      join_names(move->wanted, "", doctor_format("=%s", version)),
				      join_names(leaving, "-", "")));
	}
}
