#include "builder/doctor/pkgmgr/replace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/commands.h"
#include "builder/doctor/pkgmgr/hold-formats.h"

/* Returns the names as words of a command line, each with a prefix and a suffix. */
static const char *join_names(DoctorStrings names, const char *prefix, const char *suffix)
{
	const char *words = "";

	doctor_foreach (name, names)
		words = doctor_format("%s %s%s%s", words, prefix, *name, suffix);
	return words;
}

/* Returns the names as words that ask this package manager for the new version. */
static const char *versioned(const DoctorHost *host, const DoctorReplacement *change,
			     DoctorStrings names)
{
	const char *version = change->to.version;

	if (host->system.manager == DOCTOR_APT)
		return join_names(names, "", doctor_format("=%s-*", version));
	return join_names(
		names, "",
		doctor_format("%c%s", host->system.manager == DOCTOR_ZYPPER ? '=' : '-', version));
}

/* Returns the words that ask for all that is to come. */
static const char *coming(const DoctorHost *host, const DoctorReplacement *change)
{
	return doctor_format("%s%s",
			     change->wanted.count ? versioned(host, change, change->wanted) : "",
			     join_names(change->toolkits, "", ""));
}

static DoctorStrings leaving(const DoctorReplacement *change)
{
	DoctorStrings names = { 0 };

	doctor_foreach (name, doctor_packages_names(change->installed))
		if (!doctor_has(change->wanted, *name))
			doctor_push(&names, *name);
	return names;
}

static bool is_downgrade(const DoctorReplacement *change)
{
	return change->from.version && change->to.version &&
	       doctor_version_compare(change->to.version, change->from.version) < 0;
}

static const char *yum_request(const DoctorHost *host, const DoctorReplacement *change)
{
	bool back = is_downgrade(change);
	bool adds = change->toolkits.count > 0;

	doctor_foreach (name, change->wanted)
		adds |= !doctor_packages_find(change->installed, *name, NULL);
	/* `yum downgrade` cannot add a package. */
	if (!leaving(change).count && !(back && adds))
		return doctor_format("%s %s", back ? "downgrade" : "install", coming(host, change));
	/*
	 * Unlike `yum shell`, swap does not go on to the removal when it cannot find the rest. It
	 * installs an earlier version only of a package that it also removes.
	 */
	return doctor_format(
		"swap -- remove %s -- install %s",
		join_names(back ? doctor_packages_names(change->installed) : leaving(change), "",
			   ""),
		coming(host, change));
}

/* Returns the start of a yum or dnf command that ignores the holds and keeps files in `folder`. */
static const char *yum_or_dnf(const DoctorHost *host, const char *folder, const char *answer)
{
	if (host->system.manager == DOCTOR_DNF)
		return doctor_format(
			"dnf %s --setopt=disable_excludes=gpu-stack --setopt=destdir=%s", answer,
			folder);
	return doctor_format("yum %s --disableexcludes=gpu-stack --downloaddir=%s "
			     "--setopt=skip_missing_names_on_install=0",
			     answer, folder);
}

static const char *dnf_install(const DoctorReplacement *change)
{
	return change->only_adds ? "install" : "install --allowerasing";
}

/*
 * apt 1.0 downgrades under -y only with --force-yes, which also accepts unsigned packages. An empty
 * answer takes each question's default instead: yes to going on, and no to those.
 */
static DoctorStrings apt_command(const DoctorHost *host, const DoctorReplacement *change,
				 const char *options)
{
	const char *yes = "-y";
	DoctorStrings command = { 0 };

	if (is_downgrade(change) &&
	    doctor_packages_find(change->installed, doctor_driver_package(change->to.version, ""),
				 NULL) &&
	    doctor_manager_is_apt_1_0(host)) {
		command = doctor_words("sh -c");
		doctor_push(&command, "echo | \"$0\" \"$@\"");
		yes = "-o APT::Get::Assume-Yes=false";
	}

	/* allow-downgrades is given as a setting, because apt 1.0 rejects the option. */
	const char *line = doctor_format(
		"apt-get %s %s %s -o APT::Get::allow-downgrades=true -o Dir::Cache::Archives=%s -o "
		"Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold install %s %s",
		yes, options, change->only_adds ? "--no-remove" : "", change->folder,
		coming(host, change), join_names(leaving(change), "", "-"));

	doctor_foreach (word, doctor_words(line))
		doctor_push(&command, *word);
	return command;
}

static DoctorStrings zypper_command(const DoctorHost *host, const DoctorReplacement *change,
				    const char *global_options, const char *options)
{
	return doctor_words(doctor_format("env ZYPP_CONF=%s/zypp.conf zypper --non-interactive "
					  "--pkg-cache-dir %s/cache %s install "
					  "--oldpackage %s %s -- %s %s",
					  change->folder, change->folder, global_options, options,
					  change->removes_dependants ? "--force-resolution" : "",
					  coming(host, change),
					  join_names(leaving(change), "-", "")));
}

/* zypper cannot be told to ignore a lock, so it gets settings that name a file without ours. */
DOCTOR_MUST_CHECK static bool write_zypper_settings(const DoctorHost *host, const char *folder)
{
	const char *settings = doctor_read("", "/etc/zypp/zypp.conf");
	int result = doctor_write("", doctor_format("%s/locks", folder),
				  doctor_holds_foreign_locks(host), 0644);

	if (result == 0)
		result = doctor_write("", doctor_format("%s/zypp.conf", folder),
				      doctor_format("%s\n[main]\nlocksfile.path = %s/locks\n",
						    settings ? settings : "", folder),
				      0600);
	return result == 0 || !doctor_fail("cannot write in %s: %s", folder, strerror(-result));
}

DOCTOR_MUST_CHECK static bool download(DoctorStrings command)
{
	return doctor_supervise(command.items, (DoctorStep){ .cancellable = true });
}

static DoctorStrings files_below(DoctorStrings folders, const char *pattern)
{
	DoctorStrings command = doctor_words("find -H");
	const char *found = "";

	doctor_foreach (folder, folders)
		if (doctor_is_folder("", *folder))
			doctor_push(&command, *folder);
	if (command.count == 2)
		return (DoctorStrings){ 0 };
	doctor_push(&command, "-name");
	doctor_push(&command, pattern);
	/* The caller notices a file that could not be reached. */
	doctor_ignore_failure(doctor_run(command.items, &found));
	return doctor_split(found, "\n");
}

static DoctorStrings downloads(const DoctorHost *host, const DoctorReplacement *change)
{
	return files_below(doctor_words(change->folder),
			   doctor_uses_dpkg(host) ? "*.deb" : "*.rpm");
}

/* Returns the wanted packages that are needed as files and not yet among `files`. */
static DoctorStrings still_missing(const DoctorReplacement *change, DoctorDriverPackages files)
{
	DoctorStrings names = { 0 };

	doctor_foreach (name, change->wanted)
		if (!doctor_packages_find(files, *name, change->to.version) &&
		    (change->everything ||
		     !doctor_packages_find(change->installed, *name, change->to.version)))
			doctor_push(&names, *name);
	return names;
}

const char *const *doctor_apt_download_command(const char *folder, DoctorStrings packages)
{
	DoctorStrings command = doctor_words("sh -c");

	doctor_push(&command, "mkdir -p \"$0\" && cd \"$0\" && "
			      "exec apt-get -qq -o APT::Sandbox::User=root download \"$@\"");
	doctor_push(&command, folder);
	doctor_foreach (package, packages)
		doctor_push(&command, *package);
	return command.items;
}

/* `apt-get download` also serves where dpkg's state is broken, and copies from a local source. */
DOCTOR_MUST_CHECK static bool fetch_with_apt(const DoctorHost *host,
					     const DoctorReplacement *change)
{
	DoctorDriverPackages files;

	if ((!change->everything && !download(apt_command(host, change, "--download-only"))) ||
	    !doctor_database_describe(host, downloads(host, change), &files))
		return false;
	if (!still_missing(change, files).count)
		return true;

	DoctorStrings missing = doctor_words(versioned(host, change, still_missing(change, files)));

	return doctor_supervise(doctor_apt_download_command(change->folder, missing),
				(DoctorStep){ .cancellable = true });
}

DOCTOR_MUST_CHECK static bool fetch_with_yum_or_dnf(const DoctorHost *host,
						    const DoctorReplacement *change)
{
	const char *start = yum_or_dnf(host, change->folder, "-y");
	DoctorStrings present = { 0 };

	doctor_foreach (name, change->wanted)
		if (change->everything &&
		    doctor_packages_find(change->installed, *name, change->to.version))
			doctor_push(&present, *name);
	/* The installed release may be gone, and then the install below finds the later one. */
	if (present.count &&
	    download(doctor_words(doctor_format("%s reinstall --downloadonly %s", start,
						versioned(host, change, present)))) &&
	    present.count == change->wanted.count)
		return true;
	if (host->system.manager == DOCTOR_YUM)
		return download(doctor_words(
			doctor_format("%s --downloadonly %s", start, yum_request(host, change))));
	return download(doctor_words(doctor_format("%s %s --downloadonly %s", start,
						   dnf_install(change), coming(host, change))));
}

DOCTOR_MUST_CHECK static bool run_downloads(const DoctorHost *host, const DoctorReplacement *change)
{
	if (host->system.manager == DOCTOR_APT)
		return fetch_with_apt(host, change);
	if (host->system.manager != DOCTOR_ZYPPER)
		return fetch_with_yum_or_dnf(host, change);
	return write_zypper_settings(host, change->folder) &&
	       download(zypper_command(host, change, "",
				       change->everything ? "--download-only --force"
							  : "--download-only"));
}

static DoctorStrings trial_command(const DoctorHost *host, const DoctorReplacement *change)
{
	const char *start = yum_or_dnf(host, change->folder, "--assumeno");

	switch (host->system.manager) {
	case DOCTOR_APT:
		return apt_command(host, change, "--simulate");
	case DOCTOR_YUM:
		return doctor_words(doctor_format("%s %s", start, yum_request(host, change)));
	case DOCTOR_DNF:
		return doctor_words(
			doctor_format("%s install --allowerasing %s", start, coming(host, change)));
	default:
		return zypper_command(host, change, "", "--dry-run");
	}
}

/* Each package manager indents its list under a heading. yum and dnf make it a table. */
static DoctorStrings listed_removals(const char *output)
{
	DoctorStrings names = { 0 };
	const char *heading = "";

	doctor_foreach (line, doctor_lines(output)) {
		DoctorStrings words = doctor_split(*line, " *");

		if (**line != ' ')
			heading = *line;
		else if (doctor_after(heading, "Removing") && words.count)
			doctor_push_once(&names, words.items[0]);
		else if (doctor_ends_with(heading, " REMOVED:"))
			doctor_foreach (word, words)
				doctor_push_once(&names, *word);
	}
	return names;
}

bool doctor_manager_try(const DoctorHost *host, const DoctorReplacement *replacement,
			DoctorStrings *removed)
{
	char folder[] = "/var/tmp/gpu-stack-XXXXXX";
	DoctorReplacement trial = *replacement;
	const char *output = "";

	*removed = (DoctorStrings){ 0 };
	trial.removes_dependants = true;
	if (!(trial.folder = mkdtemp(folder)))
		return !doctor_fail("cannot make a folder in /var/tmp: %s", strerror(errno));

	const char *const *command =
		doctor_script("LC_ALL=C " DOCTOR_MOVING_VARIABLE "=1 \"$@\" 2>&1 </dev/null",
			      trial_command(host, &trial));

	/* To yum and dnf a refusal is a failure, so only the list tells. */
	if (host->system.manager != DOCTOR_ZYPPER || write_zypper_settings(host, folder))
		doctor_ignore_failure(doctor_run(command, &output));
	doctor_delete(folder);
	*removed = listed_removals(output);
	if (!removed->count)
		fputs(output, stderr);
	return removed->count > 0;
}

bool doctor_manager_fetch(const DoctorHost *host, const DoctorReplacement *replacement,
			  DoctorDriverPackages *files)
{
	/* apt 1.0 does not make this folder itself. */
	int result = doctor_make_folders("", doctor_format("%s/partial", replacement->folder));

	if (result < 0)
		return !doctor_fail("cannot make %s: %s", replacement->folder, strerror(-result));
	if (!run_downloads(host, replacement))
		return !doctor_is_cancelled() && !doctor_fail("the packages could not be fetched");

	DoctorStrings paths = downloads(host, replacement);

	if (!doctor_database_describe(host, paths, files))
		return false;
	/* yum uses the files of a local repository where they are. */
	doctor_foreach (path,
			doctor_manager_find_downloads(host, still_missing(replacement, *files),
						      replacement->to.version))
		doctor_push(&paths, *path);
	if (paths.count > files->count && !doctor_database_describe(host, paths, files))
		return false;

	DoctorStrings missing = still_missing(replacement, *files);

	return !missing.count || !doctor_fail("%s %s could not be fetched", missing.items[0],
					      replacement->to.version);
}

static const char *const *replace_command(const DoctorHost *host, const DoctorReplacement *change)
{
	switch (host->system.manager) {
	case DOCTOR_APT:
		return apt_command(host, change, "-q").items;
	case DOCTOR_YUM:
		return doctor_words(doctor_format("%s %s", yum_or_dnf(host, change->folder, "-y"),
						  yum_request(host, change)))
			.items;
	case DOCTOR_DNF:
		return doctor_command(
			doctor_format("dnf -y --disablerepo=* %s", dnf_install(change)),
			downloads(host, change));
	default:
		return zypper_command(host, change, "--no-refresh", "").items;
	}
}

bool doctor_manager_replace(const DoctorHost *host, const DoctorReplacement *replacement)
{
	return doctor_supervise(replace_command(host, replacement), (DoctorStep){ 0 });
}

static DoctorStrings download_folders(const DoctorHost *host)
{
	DoctorStrings folders = doctor_words(host->system.manager == DOCTOR_ZYPPER
						     ? "/var/cache/zypp/packages"
						     : "/var/cache/libdnf5 /var/cache/yum");

	doctor_foreach (entry, doctor_words("/etc/yum.repos.d/gpu-stack.repo "
					    "/etc/zypp/repos.d/gpu-stack.repo")) {
		const char *url = doctor_setting(doctor_read("", *entry), "baseurl");

		if (doctor_after(url, "file:"))
			doctor_push(&folders, doctor_after(url, "file:"));
	}
	return folders;
}

DoctorStrings doctor_manager_find_downloads(const DoctorHost *host, DoctorStrings names,
					    const char *version)
{
	DoctorStrings paths = { 0 };

	doctor_foreach (name, names) {
		const char *newest = NULL;

		doctor_foreach (path, files_below(download_folders(host),
						  doctor_format("%s-%s-*.rpm", *name, version)))
			if (!newest || doctor_version_compare(doctor_base_name(*path),
							      doctor_base_name(newest)) > 0)
				newest = *path;
		if (newest)
			doctor_push(&paths, newest);
	}
	return paths;
}

static const char *steps_of_others(const char *path)
{
	DoctorStrings kept = { 0 };

	doctor_foreach (step, doctor_split(doctor_read("", path), "\n"))
		if (!doctor_contains(*step, ":" DOCTOR_DRIVER_PREFIX))
			doctor_push(&kept, doctor_format("%s\n", *step));
	return doctor_join(kept, "");
}

/* After going back, yum-complete-transaction would erase the packages that were put back. */
void doctor_manager_forget_transaction(void)
{
	doctor_foreach (all, doctor_glob("", "/var/lib/yum/transaction-all.*")) {
		const char *done =
			doctor_format("/var/lib/yum/transaction-done%s", strchr(*all, '.'));
		const char *others = steps_of_others(*all);

		if (!doctor_contains(doctor_read("", *all), ":" DOCTOR_DRIVER_PREFIX))
			continue;
		if (*others && doctor_write("", done, steps_of_others(done), 0644) == 0 &&
		    doctor_write("", *all, others, 0644) == 0)
			continue;
		unlink(done);
		unlink(*all);
	}
}
